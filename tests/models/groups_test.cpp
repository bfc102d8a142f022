// What the objectives draw from data with classes, and from a tree.

#include "objectives/contrast/groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "eval/scoring.h"
#include "models/on_example.h"
#include "objectives/pairs/retrieved.h"

namespace magnet {
namespace {

class WithGroups : public OnExample {
 protected:
  // Class c has c + 1 fragments, for c below 12.
  std::filesystem::path by_class() const {
    for (int own = 0; own < 12; ++own) {
      std::filesystem::create_directories(folder.path() / fmt::format("classes/c{}", own));
      for (int file = 0; file <= own; ++file) {
        folder.write(fmt::format("classes/c{}/f{}.java", own, file),
                     fmt::format("int f(int a) {{ return {}{}a; }}", std::string(own, '~'),
                                 std::string(file, '!')));
      }
    }
    return preprocessed_from("classes");
  }

  // Five files, each with a `first`, a `second`, and the same `copied`.
  std::filesystem::path tree() const {
    std::filesystem::create_directory(folder.path() / "tree");
    const std::string filling = "a = a * 3 + a / 2 - a % 7; a = a * a + a - 1; a += a * 2 + 1; ";
    for (int file = 0; file < 5; ++file) {
      folder.write(fmt::format("tree/T{}.java", file),
                   fmt::format("class T {{\nint first(int a) {{ {0}{0} return first({1}); }}\n"
                               "int second(int a) {{ {0}{0} return {1}; }}\n"
                               "int copied(int a) {{ {0}{0} return a; }}\n}}",
                               filling, file));
    }
    return preprocessed_from("tree");
  }

  std::filesystem::path preprocessed_from(const std::string& format) const {
    SoloCommunicator alone;
    const PreprocessOptions options{
        .source = folder.path() / format, .out = folder.path() / "made", .layout = format};
    preprocess(options, alone);
    return options.out;
  }
};

TEST_F(WithGroups, AnEpochTakesEachFragmentWithAClassmateOnceAndNeverAlone) {
  const Dataset classes(by_class());
  for (const int64_t per_class : {2, 3, 4}) {
    GroupSampler sampler(classes, "train", {.per_class = per_class}, 1);
    std::vector<uint32_t> taken;
    for (int64_t index = 0; index < sampler.batches(12); ++index) {
      const GroupedBatch batch = sampler.read(0, index, 12);
      EXPECT_LE(std::ssize(batch.instances), 12 + per_class);
      for (size_t a = 0; a < batch.instances.size(); ++a) {
        taken.push_back(batch.instances[a].fragment);
        EXPECT_GT(std::ranges::count(batch.groups, batch.groups[a]), 1);
        for (size_t b = 0; b < a; ++b) {
          EXPECT_EQ(batch.kin[a] == batch.kin[b],
                    classes.fragment_class(batch.instances[a].fragment) ==
                        classes.fragment_class(batch.instances[b].fragment));
        }
      }
    }
    EXPECT_GT(taken.size(), 30);
    EXPECT_TRUE(std::ranges::is_permutation(taken, sampler.fragments()));
    EXPECT_TRUE(std::ranges::includes(classes.members_of("train"), sampler.fragments()));
  }
}

TEST_F(WithGroups, NamesakesAreAlikeWithTheirNameHiddenAndCopiesCountOnce) {
  const Dataset functions(tree());
  GroupSampler sampler(functions, "train", {.kinds = {"names", "parts"}}, 1);
  const GroupedBatch batch = sampler.read(0, 0, 100);
  std::map<std::string, int> whole, parts;
  for (size_t a = 0; a < batch.instances.size(); ++a) {
    const Instance& instance = batch.instances[a];
    const std::string& name = functions.fragment_name(instance.fragment);
    ++(instance.kept < 1 ? parts : whole)[name];
    for (size_t b = 0; b < a; ++b) {
      EXPECT_EQ(batch.kin[a] == batch.kin[b],
                name == functions.fragment_name(batch.instances[b].fragment));
    }
    if (instance.kept < 1) continue;
    const auto graphs = functions.fragment(instance.fragment);
    const auto names_in = [&](const StoredGraph& graph) {
      return std::ranges::count_if(
          graph.tokens, [&](uint32_t token) { return functions.strings()[token] == name; });
    };
    EXPECT_GT(names_in(graphs->front()), 0);
    EXPECT_EQ(names_in(altered_graph(graphs->front(), instance, functions)), 0);
  }
  using Counts = std::map<std::string, int>;
  EXPECT_EQ(whole, (Counts{{"first", 5}, {"second", 5}}));
  EXPECT_EQ(parts, (Counts{{"copied", 2}, {"first", 10}, {"second", 10}}));
  EXPECT_THROW(GroupSampler(functions, "train", {}, 1), InputError);
}

TEST_F(WithGroups, NamesAreSharedByTheirWordsAndOnlyAcrossProjects) {
  const std::string body = "a = a * 3 + a / 2 - a % 7; a = a * a + a - 1; a += a * 2 + 1; ";
  int number = 0;
  for (const auto& [project, name] : {std::pair{"a", "readAll"},
                                      {"a", "readAll"},
                                      {"b", "read_all"},
                                      {"b", "twice"},
                                      {"b", "twice"},
                                      {"a", "sum"},
                                      {"c", "sum"}}) {
    std::filesystem::create_directories(folder.path() / "tree" / project);
    ++number;
    folder.write(
        fmt::format("tree/{}/T{}.java", project, number),
        fmt::format("class T {{ int {0}(int a) {{ {1}{1} return {2}; }} }}", name, body, number));
  }
  const Dataset functions(preprocessed_from("tree"));
  GroupSampler sampler(functions, "train", {.kinds = {"shared_names"}, .hidden_name_share = 0}, 1);
  std::multiset<std::string> taken;
  for (const Instance& instance : sampler.read(0, 0, 100).instances) {
    taken.insert(functions.fragment_name(instance.fragment));
    EXPECT_FALSE(instance.hides_name);
  }
  EXPECT_EQ(taken, (std::multiset<std::string>{"readAll", "read_all", "sum", "sum"}));
}

TEST_F(WithGroups, ATitleIsTheOnlyPositiveOfItsNamelessBodyAndEpochsTakeOtherOnes) {
  const Dataset functions(tree());
  GroupSampler sampler(functions, "train",
                       {.kinds = {"titles"}, .per_class = 2, .title_share = 0.4}, 1);
  std::set<uint32_t> ever;
  for (int64_t epoch = 0; epoch < 20; ++epoch) {
    const GroupedBatch batch = sampler.read(epoch, 0, 100);
    ASSERT_EQ(batch.instances.size(), 8);
    for (size_t at = 0; at < batch.instances.size(); at += 2) {
      const Instance &body = batch.instances[at], &title = batch.instances[at + 1];
      EXPECT_TRUE(body.hides_name && title.only_name && body.fragment == title.fragment);
      EXPECT_EQ(batch.groups[at], batch.groups[at + 1]);
      EXPECT_EQ(std::ranges::count(batch.groups, batch.groups[at]), 2);
      const StoredGraph alone =
          altered_graph(functions.fragment(title.fragment)->front(), title, functions);
      ASSERT_EQ(alone.tokens.size(), 1);
      EXPECT_EQ(functions.strings()[alone.tokens[0]], functions.fragment_name(title.fragment));
      ever.insert(title.fragment);
    }
  }
  EXPECT_EQ(ever.size(), 10);
}

TEST_F(WithGroups, RetrievedNegativesAreTheNearestFragmentsOfOtherClasses) {
  const Dataset classes(by_class());
  const TrainingSet set{classes, "train", classes.members_of("train")};
  const Packer reader(classes, detector.vocabulary, config.model->inputs());
  const Feeder own_feeder(reader, {});
  RetrievedPairs retrieved({.set = set, .feeder = own_feeder, .costs = {}}, 2);
  retrieved.retrieve(*detector.model, runtime, {});
  const std::vector<Pair> drawn = retrieved.read(0, 0, retrieved.count());
  ASSERT_GT(drawn.size(), 100);

  const Embeddings embeddings =
      embed_fragments(*detector.model, reader, set.fragments, "train", runtime, {});
  const auto cosine = [&](uint32_t a, uint32_t b) {
    return score_by_embedding(embeddings, std::vector<Pair>{{a, b}}).scores[0];
  };
  const auto are_mates = [&](uint32_t a, uint32_t b) {
    return classes.fragment_class(a) == classes.fragment_class(b);
  };
  for (const Pair& pair : drawn) {
    EXPECT_NE(pair.a, pair.b);
    EXPECT_EQ(pair.clone, are_mates(pair.a, pair.b));
    if (pair.clone) continue;
    const auto is_nearer = [&](uint32_t other) {
      return !are_mates(pair.a, other) && cosine(pair.a, other) > cosine(pair.a, pair.b) + 1e-6;
    };
    EXPECT_LT(std::ranges::count_if(set.fragments, is_nearer), 2);
  }
}

TEST(Timetable, DataSetsTakeTurnsByWeightAndGoThroughEpochsOfTheirOwn) {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<int64_t> lengths;
    std::vector<double> weights;
    double total = 0;
    for (uint64_t set = 0, sets = 1 + random.below(4); set < sets; ++set) {
      lengths.push_back(static_cast<int64_t>(1 + random.below(7)));
      total += weights.emplace_back(0.05 + random.fraction());
    }
    const Timetable timetable(lengths, weights);
    std::vector<int64_t> taken(lengths.size());
    for (int64_t step = 1; step <= 200; ++step) {
      const auto [set, turn] = timetable.slot(step);
      ASSERT_EQ(turn.epoch * lengths[set] + turn.index, taken[set]++);
      ASSERT_NEAR(taken[set], step * weights[set] / total, 2);
      const Position after = timetable.after(step);
      ASSERT_EQ(after.epoch, taken[0] / lengths[0]);
      ASSERT_EQ(after.ends_epoch, set == 0 && taken[0] % lengths[0] == 0);
    }
  }
}

}  // namespace
}  // namespace magnet
