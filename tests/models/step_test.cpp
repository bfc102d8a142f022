#include <algorithm>
#include <set>

#include "base/error.h"
#include "data/pair_order.h"
#include "models/on_example.h"
#include "objectives/pairs/cosines.h"

namespace magnet {
namespace {

size_t count_fragments(std::span<const Pair> pairs) {
  std::set<uint32_t> fragments;
  for (const Pair& pair : pairs) fragments.insert({pair.a, pair.b});
  return fragments.size();
}

// That steps of 28 pairs would encode.
size_t encodings_in(std::span<const Pair> pairs) {
  size_t count = 0;
  for (size_t first = 0; first + 28 <= pairs.size(); first += 28)
    count += count_fragments(pairs.subspan(first, 28));
  return count;
}

std::vector<Pair> all_pairs_among(uint32_t first, uint32_t count) {
  std::vector<Pair> pairs;
  for (uint32_t a = first; a < first + count; ++a) {
    for (uint32_t b = first; b < a; ++b) pairs.push_back({a, b});
  }
  return pairs;
}

TEST_F(OnExample, RanksShareEveryPairOnceAndEvenly) {
  const std::vector<Pair> all = data.read_pairs("train", 0, 90);
  std::vector<Pair> dealt;
  std::vector<int64_t> loads;
  for (int rank = 0; rank < 3; ++rank) {
    int64_t& load = loads.emplace_back();
    for (const Pair& pair : share_of_rank(all, packer, detector.model->costs(), rank, 3)) {
      dealt.push_back(pair);
      load += packer.node_count(pair.a) + packer.node_count(pair.b);
    }
  }
  EXPECT_TRUE(std::ranges::is_permutation(dealt, all));
  EXPECT_LT(std::ranges::max(loads), 1.15 * std::ranges::min(loads));
}

TEST_F(OnExample, PairsThatShareFragmentsGoToOneRank) {
  // Two blocks of about the same cost, as they have about the same fragments' sizes.
  std::vector<uint32_t> by_size(data.fragment_count());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::sort(by_size, {}, [&](uint32_t fragment) { return packer.node_count(fragment); });
  std::vector<Pair> mixed;
  for (const Pair& pair : all_pairs_among(10, 6)) {
    for (const uint32_t side : {0, 1})
      mixed.push_back({by_size[2 * pair.a + side], by_size[2 * pair.b + side]});
  }
  for (const int rank : {0, 1})
    EXPECT_EQ(count_fragments(share_of_rank(mixed, packer, detector.model->costs(), rank, 2)), 6);
}

TEST_F(OnExample, ABlockThatIsOnlyEmbeddedIsNotCutToEvenOutTheRanks) {
  std::vector<Pair> blocks = all_pairs_among(0, 20);
  for (const Pair& pair : all_pairs_among(20, 16)) blocks.push_back(pair);
  const IsMatched none = [](const Pair& /*pair*/) { return false; };
  EXPECT_EQ(count_fragments(share_of_rank(blocks, packer, detector.model->costs(), 0, 2, none)) +
                count_fragments(share_of_rank(blocks, packer, detector.model->costs(), 1, 2, none)),
            36);
}

TEST_F(OnExample, TheFirstStageMatchesNoPairAndTheSecondItsShare) {
  const TrainConfig staged =
      config_with({"train.batch_size=300", "loss.embedding_weight=1", "loss.embedding_steps=1",
                   "loss.matched_share=0.25", "seed=5"});
  Steps steps(staged, data, detector, runtime);
  for (const int expected : {0, 75}) {
    int64_t matched = 0, embedded = 0;
    const StepBatch batch = steps.stream().next().value();
    for (const Pass& pass : pair_work(batch).passes) {
      embedded += pass.embedded->labels.numel();
      for (const Match& match : pass.matches) matched += match.labels.numel();
    }
    EXPECT_EQ(embedded, 300);
    EXPECT_NEAR(matched, expected, expected / 3.);
  }
}

TEST_F(OnExample, PassesHoldEveryPairOnceWithinTheirLimits) {
  const std::vector<Pair> all = data.read_pairs("train", 0, 300);
  std::vector<Pair> planned;
  for (const PassPlan& plan : plan_passes(all, packer, 700, 1500)) {
    const size_t first = planned.size();
    for (const std::vector<Pair>& run : plan) {
      const size_t nodes = packer.pack_pairs(run, packer.lay_out(run)).graph_offsets.back();
      EXPECT_TRUE(run.size() == 1 || (nodes > 0 && nodes <= 700));
      planned.insert(planned.end(), run.begin(), run.end());
    }
    EXPECT_LE(packer.lay_out(std::span(planned).subspan(first)).first_rows.back(), 1500);
  }
  EXPECT_TRUE(std::ranges::is_permutation(planned, all));
  EXPECT_EQ(plan_passes(all_pairs_among(0, 8), packer, 700, 1 << 20).size(), 1);
}

TEST_F(OnExample, TheGradientIsThatOfOneGatheredBatchHoweverTheStepIsCut) {
  Model& model = *detector.model;
  StepClock clock(at::kCPU);
  const Optimizer whole(model.parameters(), runtime, config.optimizer);
  // As a GPU computes it.
  const Pass pass = prepare_pass(feeder, {pairs}, 3);
  const Match& all = pass.matches[0];
  PairLoss().sum(model.match({model.encode(pass.graphs)}, all.pairs), all.labels).backward();
  for (const auto& [match_nodes, encode_nodes] :
       {std::pair{1, 1}, {600, 1 << 20}, {1 << 20, 1 << 20}}) {
    const Optimizer cut(model.parameters(), runtime, config.optimizer);
    Descent descent(model, runtime, clock);
    LossSum total;
    for (const PassPlan& plan : plan_passes(pairs, packer, match_nodes, encode_nodes)) {
      descend_pass(prepare_pass(feeder, plan, 3), {}, descent, total);
    }
    EXPECT_LT(
        ((cut.gradients() - whole.gradients()).norm() / whole.gradients().norm()).item<double>(),
        1e-5);
  }
}

TEST_F(OnExample, AModelWithoutAMatchGetsTheSameGradientFromEmbeddingEachFragmentOnce) {
  const TrainConfig plain = config_with({"model.cross_attention=false", "loss.name=logistic"});
  const Detector embedder(plain.model, detector.vocabulary, 1, {});
  Model& model = *embedder.model;
  const PairLoss loss{.name = "logistic"};
  StepClock clock(at::kCPU);
  Descent descent(model, runtime, clock);
  const Optimizer by_pairs(model.parameters(), runtime, config.optimizer);
  LossSum expected;
  descend_pass(prepare_pass(feeder, {pairs}, 3), loss, descent, expected);

  const Optimizer once(model.parameters(), runtime, config.optimizer);
  const TrainingSet set{data, "test", data.fragments_of("test")};
  const LossSum found = pack_cosines(pairs, loss, 1, {.set = set, .feeder = feeder, .costs = {}},
                                     {.pass_nodes = 300, .kept_nodes = 600}, 3)
                            ->descend(descent);
  EXPECT_EQ(found.count, pairs.size());
  EXPECT_TRUE(found.sum.allclose(expected.sum));
  const at::Tensor gap = once.gradients() - by_pairs.gradients();
  EXPECT_LT((gap.norm() / by_pairs.gradients().norm()).item<double>(), 1e-4);
}

TEST_F(OnExample, RowsThatAStepDoesNotTouchMoveAsInDenseAdam) {
  Model& model = *detector.model;
  StepClock clock(at::kCPU);
  Optimizer optimizer(model.parameters(), runtime, config.optimizer);
  at::Tensor weights = model.parameters().flat().to(at::kDouble);
  at::Tensor mean = at::zeros_like(weights), variance = mean;
  for (int step = 1; step <= 3; ++step) {
    Descent descent(model, runtime, clock);
    LossSum loss{{}, 1};
    descend_pass(prepare_pass(feeder, {{pairs[7 * step]}}, 3), {}, descent, loss);
    optimizer.touch(descent.table_rows());
    const at::Tensor gradient = optimizer.gradients().to(at::kDouble);
    mean = 0.9 * mean + 0.1 * gradient;
    variance = 0.999 * variance + 0.001 * gradient.square();
    weights -= 5e-4 * mean / (1 - std::pow(0.9, step)) /
               ((variance / (1 - std::pow(0.999, step))).sqrt() + 1e-8);
    optimizer.step(loss, 1, clock);
    EXPECT_EQ(optimizer.gradients().count_nonzero().item<int64_t>(), 0);
    EXPECT_LT((model.parameters().flat() - weights).abs().max().item<double>(), 2e-6);
  }
}

TEST_F(OnExample, AStepIsRepeatedInSmallerPassesUntilEachHasOnePair) {
  const TrainConfig whole =
      config_with({"train.batch_size=40", "train.pass_nodes=1048576", "seed=5"});
  Steps steps(whole, data, detector, runtime);
  BatchStream& stream = steps.stream();
  stream.next();
  StepBatch batch = stream.next().value();
  const uint64_t digest = batch.work->digest;
  ASSERT_EQ(pair_work(batch).passes.size(), 1);
  const auto pairs_of = [](const Pass& pass) { return pass.size.units; };
  while (stream.repeat_with_less_memory(
      std::ranges::max_element(pair_work(batch).passes, {}, pairs_of)->size)) {
    batch = stream.next().value();
    EXPECT_EQ(batch.work->digest, digest);
  }
  EXPECT_EQ(pair_work(batch).passes.size(), 40);
  EXPECT_EQ(stream.next()->after.step, 3);
}

TEST_F(OnExample, AStreamResumesAtTheNextBatchOfItsEpochWithAnySampler) {
  for (const char* sampler : {"train.sampler=random", "train.sampler=neighbours"}) {
    const TrainConfig two_epochs =
        config_with({"train.epochs=2", "train.batch_size=100", sampler, "seed=5"});
    const auto digests_after = [&](int64_t taken) {
      Steps rest(two_epochs, data, detector, runtime, taken);
      std::vector<std::pair<size_t, uint64_t>> steps;
      while (const auto batch = rest.stream().next())
        steps.emplace_back(pair_work(*batch).pairs, batch->work->digest);
      return steps;
    };
    const auto unbroken = digests_after(0);
    ASSERT_EQ(unbroken.size(), 14);  // 672 pairs an epoch
    EXPECT_EQ(unbroken[6].first, 72);
    EXPECT_NE(unbroken[0], unbroken[7]);
    EXPECT_EQ(digests_after(10), std::vector(unbroken.begin() + 10, unbroken.end()));
  }
}

TEST_F(OnExample, NeighboursTakeEachListedPairOnceAndFarFewerFragmentsAStep) {
  const uint64_t count = data.split("train").pairs;
  const std::vector<Pair> grouped = make_neighbour_sampler(data, "train", 1, 8)->read(0, 0, count);
  EXPECT_TRUE(std::ranges::is_permutation(grouped, data.read_pairs("train", 0, count)));
  EXPECT_LT(encodings_in(grouped),
            0.6 * encodings_in(PairOrder(data, "train", 1).read(0, 0, count)));
}

TEST_F(OnExample, ABlockIsAllPairsAmongTrainingFragmentsLabelledByClass) {
  for (int file = 0; file < 120; ++file) {
    const auto name = fmt::format("classes/c{}/f{}.java", file % 10, file);
    std::filesystem::create_directories((folder.path() / name).parent_path());
    folder.write(name, fmt::format("int f() {{ return {}; }}", file));
  }
  SoloCommunicator alone;
  preprocess({.source = folder.path() / "classes", .out = folder.path() / "by class"}, alone);
  const Dataset classes(folder.path() / "by class");
  const std::vector<uint32_t> training = classes.fragments_of("train");
  const auto sampler = make_block_sampler(classes, "train", 1, 8);
  const std::vector<Pair> drawn = sampler->read(0, 0, 20 * 28);
  EXPECT_EQ(encodings_in(drawn), 20 * 8);
  for (const Pair& pair : drawn) {
    EXPECT_TRUE(std::ranges::binary_search(training, pair.a) &&
                std::ranges::binary_search(training, pair.b));
    EXPECT_NE(pair.a, pair.b);
    EXPECT_EQ(pair.clone, classes.fragment_class(pair.a) == classes.fragment_class(pair.b));
  }
  EXPECT_GT(std::ranges::count(drawn, true, &Pair::clone), 20 * 3);
  EXPECT_TRUE(std::ranges::equal(sampler->read(0, 45, 70), std::span(drawn).subspan(45, 70)));
  EXPECT_NE(sampler->read(1, 0, 28), sampler->read(0, 0, 28));
  EXPECT_THROW(make_block_sampler(classes, "train", 1, 100), InputError);
  EXPECT_THROW(make_block_sampler(data, "train", 1, 8), InputError);
}

}  // namespace
}  // namespace magnet
