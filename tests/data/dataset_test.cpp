#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/parallel_for.h"
#include "base/random.h"
#include "data/pair_order.h"
#include "data/semantic_variant.h"
#include "data/source_fixture.h"
#include "data/store/lru_cache.h"
#include "data/store/output_folder.h"
#include "data/store/shards.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

std::string loop_method(size_t number) {
  std::string body;
  for (size_t i = 0; i < number % 4; ++i)
    body += fmt::format("while (x < {}) x += g(x, {});", i, number);
  return fmt::format("int f{}(int x) {{ {} return x; }}", number, body);
}

void expect_equal(const StoredGraph& stored, const Graph& built, const Strings& strings) {
  ASSERT_EQ(stored.kinds.size(), built.nodes.size());
  for (size_t i = 0; i < built.nodes.size(); ++i) {
    EXPECT_EQ(strings.at(stored.kinds[i]), built.nodes[i].kind);
    Strings tokens;
    for (size_t t = stored.token_offsets.at(i); t < stored.token_offsets.at(i + 1); ++t) {
      tokens.push_back(strings.at(stored.tokens.at(t)));
    }
    EXPECT_EQ(tokens, built.nodes[i].tokens);
  }
  EXPECT_EQ(stored.edges, built.edges);
}

using Reading = SourceFixture;

TEST_F(Reading, GraphsComeBackAsBuiltOnManyThreadsWithAnyCache) {
  constexpr size_t kFragments = 1100;
  std::string lines;
  for (size_t i = 0; i < kFragments; ++i) {
    lines += fmt::format("{{\"idx\": {}, \"func\": {:?}}}\n", i, loop_method(i));
  }
  write("data.jsonl", lines);
  run();
  for (const size_t cache_bytes : {0, 20'000, 1 << 30}) {
    const Dataset data(options.out, cache_bytes);
    parallel_for(300, 4, [&](size_t draw) {
      const uint32_t index = kFragments - 1 - 3 * (mix(0, draw) % 60);
      const Views built = parse_fragment(loop_method(index), options.graphs).views;
      const auto stored = data.fragment(index);
      for (size_t view = 0; view < built.size(); ++view) {
        expect_equal(stored->at(view), built[view], data.strings());
        EXPECT_EQ(data.node_count(index, static_cast<View>(view)), built[view].nodes.size());
      }
    });
  }
}

TEST_F(Reading, EachVariantComesBackAsBuilt) {
  write("fragments/0.java", loop_method(3));
  run();
  const Dataset data(options.out);
  constexpr auto kSemantic = static_cast<size_t>(View::semantic);
  for (const Variant variant : {Variant::operations, Variant::types, Variant::identifiers}) {
    Graph built =
        as_variant(parse_fragment(loop_method(3), options.graphs).views[kSemantic], variant);
    for (Node& node : built.nodes) {
      if (node.kind == kVariableKind) node = {node.tokens.at(0), {}};
    }
    expect_equal(variant_graph(data, 0, variant), built, data.strings());
  }
}

TEST_F(Reading, PairsWithAFragmentThatLacksARequiredViewAreLost) {
  write_fragments(3);
  write("fragments/3.java", "int f(int x) { return x + x * x - x / x + x % x - x * x + x; }");
  std::string list;
  std::vector<std::pair<uint32_t, uint32_t>> kept;
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    const uint32_t a = random.below(4), b = random.below(4);
    list += fmt::format("{},{},{}\n", a, b, a == b ? 1 : 0);
    if (a != 3 && b != 3) kept.emplace_back(a, b);
  }
  write("train.csv", list);
  options.graphs.max_flow_edges = 20;
  run();
  Dataset data(options.out);
  data.require({View::ast});
  EXPECT_EQ(data.split("train").pairs, 200);
  data.require({View::semantic});
  const SplitInfo& split = data.split("train");
  ASSERT_EQ(split.pairs, kept.size());
  EXPECT_EQ(split.lost_pairs, 200 - kept.size());
  EXPECT_EQ(split.clones, std::ranges::count_if(kept, [](auto& p) { return p.first == p.second; }));
  for (int trial = 0; trial < 100; ++trial) {
    const size_t first = random.below(kept.size()), count = random.below(kept.size() - first + 1);
    std::vector<std::pair<uint32_t, uint32_t>> found;
    for (const Pair& pair : data.read_pairs("train", first, count))
      found.emplace_back(pair.a, pair.b);
    EXPECT_EQ(found, std::vector(kept.begin() + first, kept.begin() + first + count));
  }
}

class SmallDataset : public SourceFixture {
 protected:
  SmallDataset() {
    write_fragments(3);
    write("train.csv", "0,1,1\n1,2,0\n");
    run();
  }

  void read_all() const {
    const Dataset data(options.out);
    data.fragment(0);
    data.read_pairs("train", 0, 2);
  }
  testing::AssertionResult reading_is_refused(std::string_view text) const {
    return is_refused([&] { read_all(); }, text);
  }

  void edit_manifest(std::string_view from, std::string_view to) const {
    std::string text = read_file(options.out / kManifestName);
    write_atomically(options.out / kManifestName, text.replace(text.find(from), from.size(), to));
  }
};

TEST_F(SmallDataset, AFragmentIsCachedOnlyWithinTheBudget) {
  const Dataset roomy(options.out);
  EXPECT_EQ(roomy.fragment(1), roomy.fragment(1));
  const Dataset tight(options.out, 100);
  EXPECT_NE(tight.fragment(1), tight.fragment(1));
}

TEST_F(SmallDataset, AskingForWhatIsNotThereFails) {
  const Dataset data(options.out);
  EXPECT_TRUE(is_refused([&] { data.split("dev"); }, "no split \"dev\"; it has train"));
  EXPECT_THROW(data.fragment(3), std::out_of_range);
  EXPECT_THROW(data.read_pairs("train", 1, 2), std::out_of_range);
  EXPECT_THROW(PairOrder(data, "train", 0).read(0, 2, 1), std::out_of_range);
  EXPECT_TRUE(is_refused([&] { Dataset{options.source}; }, "is not a data set"));
}

TEST_F(SmallDataset, ADamagedTruncatedOrMissingShardIsRefusedByName) {
  Random random(2);
  for (const std::string name : {"index.h5", "graphs-00000.h5", "pairs-train-00000.h5"}) {
    const std::string sound = read_file(options.out / name);
    for (int trial = 0; trial < 10; ++trial) {
      std::string flipped = sound;
      flipped[random.below(flipped.size())] ^= 1;
      folder.write("data/" + name, flipped);
      EXPECT_TRUE(reading_is_refused(name + " is damaged"));
    }
    folder.write("data/" + name, sound.substr(0, sound.size() - 1));
    EXPECT_TRUE(reading_is_refused(name + " is truncated"));
    fs::remove(options.out / name);
    EXPECT_TRUE(reading_is_refused(name + " (No such file"));
    folder.write("data/" + name, sound);
  }
  EXPECT_NO_THROW(read_all());
}

TEST_F(SmallDataset, ANewerManifestIsRefused) {
  edit_manifest("\"version\": 2", "\"version\": 3");
  EXPECT_TRUE(reading_is_refused("manifest.json has format version 3"));
}

TEST_F(SmallDataset, AManifestWithAChangedCountIsRefused) {
  edit_manifest("\"pairs\": 2", "\"pairs\": 3");
  EXPECT_TRUE(reading_is_refused("manifest.json is damaged"));
}

TEST_F(SmallDataset, AManifestCannotNameFilesOutsideItsFolder) {
  edit_manifest("\"index.h5\"", "\"../index.h5\"");
  EXPECT_TRUE(reading_is_refused("is not the name of a shard"));
}

// HDF5 would fail to take its own lock here, as it does on a file system without locks.
TEST_F(SmallDataset, ShardsAreReadWithoutLocks) {
  const int holder = ::open((options.out / "graphs-00000.h5").c_str(), O_RDONLY | O_CLOEXEC);
  ASSERT_EQ(::flock(holder, LOCK_EX), 0);
  EXPECT_NO_THROW(read_all());
  ::close(holder);
}

TEST(LruCache, DropsTheLeastRecentlyUsedToStayWithinItsBudget) {
  LruCache<int, int> cache(10);
  for (const int key : {1, 2}) cache.insert(key, std::make_shared<int>(key), 4);
  cache.find(1);
  cache.insert(3, std::make_shared<int>(3), 4);
  cache.insert(4, std::make_shared<int>(4), 11);
  EXPECT_EQ(*cache.find(1), 1);
  EXPECT_EQ(cache.find(2), nullptr);
  EXPECT_EQ(*cache.find(3), 3);
  EXPECT_EQ(cache.find(4), nullptr);
}

TEST(ParallelFor, RethrowsTheFirstFailure) {
  const auto work = [](size_t i) {
    if (i >= 40) throw InputError("task {}.", i);
  };
  EXPECT_TRUE(is_refused([&] { parallel_for(100, 4, work); }, "task 40."));
}

// A split whose pair i has a = i, so that an order shows where each pair came from.
class Ordering : public SmallDataset {
 protected:
  void store_numbered_pairs(uint32_t count) const {
    constexpr uint32_t kPerShard = 300'000;
    Manifest manifest = read_manifest(options.out);
    SoloCommunicator alone;
    const OutputFolder out(options.out, 0, alone);
    StoredSplit& split = manifest.splits.emplace_back(StoredSplit{{"numbered", count}, {}, {}});
    for (uint32_t first = 0; first < count; first += kPerShard) {
      std::vector<Pair> pairs(std::min(kPerShard, count - first));
      for (uint32_t i = 0; i < pairs.size(); ++i) pairs[i].a = first + i;
      split.shards.push_back(
          out.write(fmt::format("pairs-{}.h5", first), 0, pairs.size(), write_pair_shard(pairs)));
    }
    out.finish(manifest);
  }

  static bool is_permutation_of_all(const std::vector<Pair>& pairs) {
    std::vector<bool> seen(pairs.size());
    for (const Pair& pair : pairs) seen.at(pair.a) = true;
    return std::ranges::count(seen, false) == 0;
  }
};

TEST_F(Ordering, DependsOnSeedAndEpochAndNotOnWhatWasReadBefore) {
  store_numbered_pairs(1000);
  const Dataset data(options.out);
  PairOrder order(data, "numbered", 1);
  const std::vector<Pair> first = order.read(0, 0, 1000);
  const std::vector<Pair> second = order.read(1, 0, 1000);
  EXPECT_TRUE(is_permutation_of_all(first));
  EXPECT_TRUE(is_permutation_of_all(second));
  EXPECT_NE(first, second);
  EXPECT_NE(first, PairOrder(data, "numbered", 2).read(0, 0, 1000));
  EXPECT_EQ(order.read(0, 0, 1000), first);
  EXPECT_EQ(PairOrder(data, "numbered", 1).read(1, 990, 10),
            std::vector(second.begin() + 990, second.end()));
}

TEST_F(Ordering, AnEmptySplitHasAnEmptyOrder) {
  store_numbered_pairs(0);
  EXPECT_TRUE(PairOrder(Dataset(options.out), "numbered", 1).read(0, 0, 0).empty());
}

TEST_F(Ordering, AListOfSeveralWindowsIsSeenOnceAndMixedThroughout) {
  constexpr uint32_t kPairs = 2'200'003;  // three windows
  store_numbered_pairs(kPairs);
  const Dataset data(options.out);
  const std::vector<Pair> epoch = PairOrder(data, "numbered", 1).read(3, 0, kPairs);
  EXPECT_TRUE(is_permutation_of_all(epoch));

  // Every stretch of the epoch draws evenly on ten parts of the list, within five deviations.
  constexpr uint32_t kStretch = 10'000;
  for (uint32_t first = 0; first + kStretch <= kPairs; first += kStretch) {
    std::array<int, 10> drawn{};
    for (uint32_t i = first; i < first + kStretch; ++i) ++drawn.at(epoch[i].a * 10ULL / kPairs);
    for (const int count : drawn) ASSERT_NEAR(count, 1000, 150) << "from " << first;
  }

  const uint32_t resumed_at = kPairs / 3 * 2 - 50;  // just before a window ends
  EXPECT_EQ(PairOrder(data, "numbered", 1).read(3, resumed_at, 100),
            std::vector(epoch.begin() + resumed_at, epoch.begin() + resumed_at + 100));
}

}  // namespace
}  // namespace magnet
