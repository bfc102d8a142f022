// What a GPU does otherwise than a CPU. These run on a real one, and on the emulated one.

#include "runtime/gpu.h"

#include <set>

#include "models/on_gpu.h"

namespace magnet {
namespace {

void expect_equal(const at::Tensor& found, const at::Tensor& expected) {
  ASSERT_EQ(found.defined(), expected.defined());
  if (!found.defined()) return;
  EXPECT_EQ(found.scalar_type(), expected.scalar_type());
  EXPECT_TRUE(found.equal(expected));
}

TEST_P(OnGpu, ResidentGraphsGiveTheBatchesThatTheHostPacks) {
  const Feeder host(reader(), gpu().placement());
  Feeder device(reader(), gpu().placement());
  ASSERT_GT(device.keep_on_device(data.fragments_of("test"), 1 << 30), 0);
  const FragmentLayout layout = reader().lay_out(pairs);
  const at::Tensor table = at::randn({placed().vocabulary.rows(reader().options()), 8}).cuda();
  for (const std::optional<uint64_t> seed : {std::optional<uint64_t>(), {7}, {~uint64_t{0}}}) {
    const TrainingGraphs packed = host.training_graphs(plain_instances(layout.fragments), seed);
    const TrainingGraphs kept = device.training_graphs(plain_instances(layout.fragments), seed);
    const std::vector<int32_t>&packed_rows = packed.table_rows, &kept_rows = kept.table_rows;
    EXPECT_EQ(kept.graphs.offsets, packed.graphs.offsets);
    expect_equal(kept.dropout_masks, packed.dropout_masks);
    // A hidden token is left out of one, and has no weight in the other.
    EXPECT_TRUE(table_product(kept.features, table)
                    .allclose(table_product(packed.features, table), 0, 1e-6));
    EXPECT_TRUE(std::ranges::includes(std::set(kept_rows.begin(), kept_rows.end()),
                                      std::set(packed_rows.begin(), packed_rows.end())));
    if (reader().options().edges == Edges::typed) continue;
    expect_equal(kept.adjacency.offsets, packed.adjacency.offsets);
    expect_equal(kept.adjacency.columns, packed.adjacency.columns);
    expect_equal(kept.adjacency.weights, packed.adjacency.weights);
  }
  const EdgeBatch packed = host.pairs(pairs, layout).edges,
                  kept = device.pairs(pairs, layout).edges;
  expect_equal(kept.offsets, packed.offsets);
  expect_equal(kept.sources, packed.sources);
  expect_equal(kept.types, packed.types);
}

TEST_P(OnGpu, GraphsStayOnTheDeviceOnlyWithinTheirBudget) {
  Feeder keeper(reader(), gpu().placement());
  const std::vector<uint32_t> fragments = data.fragments_of("train");
  const int64_t bytes = keeper.keep_on_device(fragments, 1 << 30);
  EXPECT_EQ(keeper.keep_on_device(fragments, bytes), bytes);
  EXPECT_FALSE(keeper.streams());
  EXPECT_EQ(keeper.keep_on_device(fragments, bytes - 1), 0);
  EXPECT_TRUE(keeper.streams());
}

class StepOnGpu : public OnGpu {};

TEST_P(StepOnGpu, NeverWaitsForTheDevice) {
  Model& model = *placed().model;
  Optimizer optimizer(model.parameters(), gpu(), recipe().optimizer);
  StepClock clock(gpu().placement().device);
  for (const char* resident : {"train.resident_mb=0", "train.resident_mb=100"}) {
    std::vector<std::string> words = {resident};
    // The bundled corpus has no classes.
    if (recipe().objective->unit() == "fragment") words.emplace_back("train.groups=parts");
    const TrainConfig feeding(settings_with(words));
    Steps steps(feeding, data, placed(), gpu());
    forbid_waiting_for_gpu(true);
    EXPECT_NO_THROW({
      const Step step = add_next_step(model, gpu(), steps.stream(), optimizer, clock).value();
      optimizer.step(step.loss, 1, clock);
    });
    forbid_waiting_for_gpu(false);
    EXPECT_GT(clock.take()[static_cast<size_t>(Phase::backward)], 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, OnGpu, testing::ValuesIn(kGpuRecipes), recipe_name);
INSTANTIATE_TEST_SUITE_P(Pairs, StepOnGpu, testing::ValuesIn(kGpuRecipes), recipe_name);
INSTANTIATE_TEST_SUITE_P(Groups, StepOnGpu, testing::ValuesIn(kGroupRecipes), recipe_name);

}  // namespace
}  // namespace magnet
