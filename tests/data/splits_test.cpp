#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "data/audit.h"
#include "data/pair_sampling.h"
#include "data/source_fixture.h"
#include "data/store/manifest.h"

namespace magnet {
namespace {

using Splits = SourceFixture;
using Classes = std::set<std::string>;

// Fragment i is of the class class_of(i).
template <class ClassOf>
Corpus corpus_of_classes(uint32_t fragments, const ClassOf& class_of) {
  Corpus corpus;
  corpus.splits.push_back({.name = "all"});
  for (uint32_t i = 0; i < fragments; ++i) {
    corpus.fragments.add({std::to_string(i), std::to_string(class_of(i)), {}});
    corpus.splits[0].members.push_back(i);
  }
  return corpus;
}

TEST_F(Splits, TrainAndValidDivideAClassThatTheyShare) {
  write_classes(3, 8);
  options.splits.classes = {{"train", "1-2"}, {"valid", "1-2"}, {"more", "2-3"}};
  EXPECT_TRUE(run_is_refused("--overlap"));
  options.splits.overlap = true;
  run();
  const Dataset data(options.out);
  const std::vector<uint32_t> train = data.fragments_of("train"),
                              valid = data.fragments_of("valid");
  EXPECT_EQ(train.size(), 12);
  EXPECT_EQ(valid.size(), 4);
  EXPECT_EQ(std::ranges::find_first_of(train, valid), train.end());
  EXPECT_EQ(data.fragments_of("more").size(), 16);
}

TEST_F(Splits, ClassFoldersAreSplitByFragmentWithAllPairsByDefault) {
  write_classes(4, 5);
  run();
  const Dataset data(options.out);
  EXPECT_EQ(data.split("train").pairs, 12U * 11 / 2);
  EXPECT_EQ(data.split("valid").pairs, 4U * 3 / 2);
  EXPECT_EQ(data.split("test").pairs, 4U * 3 / 2);
  for (const SplitOverlap& overlap : audit(data).overlaps) EXPECT_EQ(overlap.fragments, 0U);
  data.for_each_pair("train", [&](const Pair& pair) {
    EXPECT_EQ(pair.clone, data.fragment_class(pair.a) == data.fragment_class(pair.b));
  });
}

TEST_F(Splits, TheSeedChoosesTheSplitAndIsRecorded) {
  write_classes(4, 5);
  run();
  const Strings first = pairs_of("test");
  options.splits.seed = 7;
  run();
  EXPECT_NE(pairs_of("test"), first);
  EXPECT_NE(read_manifest(options.out).options.find("\"seed\":7"), std::string::npos);
  options.splits.seed = 0;
  run();
  EXPECT_EQ(pairs_of("test"), first);
}

TEST_F(Splits, RangesOfClassesAreNumericAndRecorded) {
  write_classes(12, 2);
  options.splits.classes = {{"train", "1-2, 11"}, {"test", "9-10"}};
  run();
  EXPECT_EQ(classes_of("train"), (Classes{"1", "2", "11"}));
  EXPECT_EQ(classes_of("test"), (Classes{"9", "10"}));
  EXPECT_EQ(read_manifest(options.out).splits[0].classes, (Strings{"1", "2", "11"}));
}

TEST_F(Splits, SharesDealWholeClassesAndAZeroShareLeavesItsSplitOut) {
  write_classes(10, 2);
  options.splits.by = SplitBy::class_name;
  options.splits.shares = {70, 0, 30};
  run();
  Classes all = classes_of("train");
  EXPECT_EQ(all.size(), 7U);
  EXPECT_EQ(classes_of("test").size(), 3U);
  all.merge(classes_of("test"));
  EXPECT_EQ(all.size(), 10U);
  EXPECT_FALSE(Dataset(options.out).has_split("valid"));
}

TEST_F(Splits, ListedPairsAreSplitAgainByAClassFile) {
  write_fragments(5);
  write("train.csv", "0,1,1\n0,2,0\n");
  write("test.csv", "2,3,1\n3,4,0\n");
  options.splits.classes = {{"train", "copy"}, {"test", "hash"}};
  EXPECT_TRUE(run_is_refused("--class-file"));
  options.class_file = write("classes.tsv", "id\tclass\n0\tcopy\n1\tcopy\n2\thash\n3\thash\n");
  run();
  EXPECT_EQ(pairs_of("train"), Strings{"0 1 T2"});
  EXPECT_EQ(pairs_of("test"), Strings{"2 3 T2"});
  EXPECT_EQ(read_manifest(options.out).pairs_between_splits, 2U);
}

TEST_F(Splits, AnAmbiguousClassFileIsRefused) {
  write_fragments(2);
  options.class_file = write("classes.csv", "0,sort\n1,Sort.\n");
  EXPECT_TRUE(run_is_refused("classes.csv:2: the classes \"sort\" and \"Sort.\" look like one"));
  write("classes.csv", "0,sort\n0,sum\n");
  EXPECT_TRUE(run_is_refused("classes.csv:2: \"0\" already has the class \"sort\""));
}

TEST_F(Splits, EachSplitCanHaveItsOwnSample) {
  write_classes(6, 10);
  options.splits.classes = {{"train", "1-3"}, {"test", "4-6"}};
  options.splits.clone_share = {{kEverySplit, 0.5}, {"test", 0.1}};
  options.splits.max_pairs = {{"test", 100}};
  run();
  const Dataset data(options.out);
  EXPECT_EQ(data.split("train").clones, 3U * 45);
  EXPECT_EQ(data.split("train").pairs, 2U * 3 * 45);
  EXPECT_EQ(data.split("test").clones, 10U);
  EXPECT_EQ(data.split("test").pairs, 100U);
}

TEST_F(Splits, SenselessOptionsAreRefused) {
  write_classes(3, 2);
  const auto refused = [&](const SplitOptions& splits, std::string_view message) {
    options.splits = splits;
    return run_is_refused(message);
  };
  EXPECT_TRUE(refused({.classes = {{"train", "1-2"}, {"test", "2-3"}}}, "the class \"2\" twice"));
  EXPECT_TRUE(refused({.classes = {{"train", "7-9"}}}, "\"7-9\" names no class"));
  EXPECT_TRUE(refused({.classes = {{"../up", "1"}}}, "cannot name a split"));
  EXPECT_TRUE(refused({.by = SplitBy::fragment, .classes = {{"train", "1"}}}, "--split-by class"));
  EXPECT_TRUE(refused({.shares = {{1, -1, 1}}}, "not negative"));
  EXPECT_TRUE(refused({.max_pairs = {{"tset", 5}}}, "there are train, valid, test"));
  EXPECT_TRUE(refused({.clone_share = {{kEverySplit, 50}}}, "between 0 and 1"));
}

TEST(Sampling, BillionsOfPairsAreCutToTheDefaultLimitWithTheirShareOfClones) {
  const Corpus corpus = corpus_of_classes(100'000, [](uint32_t i) { return i % 100; });
  const PairCounts taken = count_pairs(plan_splits(corpus, {.by = SplitBy::given}).splits[0].pairs);
  EXPECT_EQ(taken.total(), kDefaultMaxMadePairs);
  EXPECT_EQ(taken.clones, kDefaultMaxMadePairs * 999 / 99'999);
}

TEST(Sampling, PairsFromClassesAreDistinctRightlyLabelledAndAsManyAsWanted) {
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    const uint64_t size = random.below(20);
    const Corpus corpus = corpus_of_classes(size, [&](uint32_t) { return random.below(4); });
    const ClassPairs all(corpus.splits[0].members, corpus.fragments);
    ASSERT_EQ(all.counts().total(), size * (size - 1) / 2);
    const PairCounts wanted{random.below(all.counts().clones + 1),
                            random.below(all.counts().others + 1)};
    std::set<std::pair<uint32_t, uint32_t>> seen;
    const PairCounts taken = count_pairs([&](const PairVisitor& visit) {
      all.visit_sample(wanted, trial, [&](const SourcePair& pair) {
        EXPECT_NE(pair.a, pair.b);
        EXPECT_TRUE(seen.insert(std::minmax(pair.a, pair.b)).second);
        EXPECT_EQ(pair.clone,
                  corpus.fragments[pair.a].class_name == corpus.fragments[pair.b].class_name);
        visit(pair);
      });
    });
    EXPECT_EQ(taken.clones, wanted.clones);
    EXPECT_EQ(taken.others, wanted.others);
  }
}

TEST(Sampling, EveryListedPairOfALabelIsEquallyLikely) {
  const PairStream list = [](const PairVisitor& visit) {
    for (uint32_t i = 0; i < 12; ++i) visit({{i, i, i < 4}});
  };
  std::array<int, 12> picks{};
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    sample_pairs(list, {4, 8}, {2, 2}, seed)([&](const SourcePair& pair) { ++picks.at(pair.a); });
  }
  EXPECT_EQ(std::accumulate(picks.begin(), picks.end(), 0), 2000 * 4);
  for (size_t i = 0; i < picks.size(); ++i) EXPECT_NEAR(picks[i], i < 4 ? 1000 : 500, 90);
}

TEST(Sampling, TheScarcerLabelBoundsTheSample) {
  const auto size = [](PairCounts available, uint64_t most, std::optional<double> share) {
    const PairCounts sample = sample_size(available, most, share);
    return fmt::format("{}+{}", sample.clones, sample.others);
  };
  EXPECT_EQ(size({10, 1000}, UINT64_MAX, 0.1), "10+90");
  EXPECT_EQ(size({1000, 9}, UINT64_MAX, 0.1), "1+9");
  EXPECT_EQ(size({10, 1000}, UINT64_MAX, 1), "10+0");
  EXPECT_EQ(size({10, 1000}, 50, 0), "0+50");
  EXPECT_EQ(size({100, 300}, 40, std::nullopt), "10+30");
}

using Auditing = SourceFixture;

TEST_F(Auditing, CountsWhatSplitsRepeatAndShareInAnyAmountOfMemory) {
  write_fragments(6);
  write("fragments/twin.java", "/* the same tokens */ " + java_method(2));
  write("train.csv", "0,1,1\n1,0,1\n0,1,0\n2,3,1\n2,3,1\n3,3,1\n0,3,0\n");
  write("test.csv", "3,2,1\n3,0,1\ntwin,4,0\n4,5,1\n");
  options.class_file = write("classes.csv", "0,x\n1,y\n4,y\n5,z\n");
  run();
  for (const uint64_t memory : {1000, 2}) {
    const Audit found = audit(Dataset(options.out), memory);
    const SplitAudit& train = found.splits.at(0);
    EXPECT_EQ(train.fragments, 4U);
    EXPECT_EQ(train.repeated_pairs, 3U);
    EXPECT_EQ(train.contradictory_pairs, 1U);
    EXPECT_EQ(train.self_pairs, 1U);
    EXPECT_EQ(found.splits.at(1).repeated_pairs, 0U);
    EXPECT_DOUBLE_EQ(found.splits.at(1).all_clones_f1, 6.0 / 7);
    const SplitOverlap& shared = found.overlaps.at(0);
    EXPECT_EQ(shared.fragments, 3U);
    EXPECT_EQ(shared.twins, 1U);
    EXPECT_EQ(shared.classes, 2U);
    EXPECT_EQ(shared.pairs, 2U);
    EXPECT_EQ(shared.contradictory_pairs, 1U);
  }
}

TEST_F(Auditing, TheIdGuesserWinsOnlyWhereIdsGiveTheLabelAway) {
  write_fragments(40);
  const auto guesser_f1 = [&](bool ids_tell) {
    Random random(5);
    for (const char* split : {"train.csv", "test.csv"}) {
      std::string rows;
      for (uint64_t i = 0; i < 1000; ++i) {
        const uint64_t pool = 20 * (ids_tell ? i % 2 : random.below(2));
        const uint64_t a = pool + random.below(20);
        rows += fmt::format("{},{},{}\n", a, pool + random.below(20), i % 2);
      }
      write(split, rows);
    }
    run();
    const Audit found = audit(Dataset(options.out));
    return std::pair(found.splits.at(0).id_guesser_f1, found.splits.at(1).id_guesser_f1);
  };
  EXPECT_EQ(guesser_f1(true), std::pair(1.0, 1.0));
  const auto [train, test] = guesser_f1(false);
  EXPECT_NEAR(train, 0.5, 0.07);
  EXPECT_NEAR(test, 0.5, 0.07);
}

}  // namespace
}  // namespace magnet
