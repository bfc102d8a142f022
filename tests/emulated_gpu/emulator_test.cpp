// Planted faults that the emulated GPU must catch, and what only it can measure.

#include <ATen/core/grad_mode.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include "emulated_gpu/emulated_gpu.h"
#include "models/on_gpu.h"

namespace magnet {
namespace {

template <class Fault>
void expect_caught(Fault fault, const char* message) {
  try {
    fault();
    ADD_FAILURE() << "not caught: " << message;
  } catch (const c10::Error& error) {
    EXPECT_NE(error.msg().find(message), std::string::npos) << error.msg();
  }
}

at::Tensor ones_on(const char* device) {
  return at::ones({4}, at::device(at::Device(device)));
}

TEST(EmulatorDeathTest, CatchesAHostReadOfDeviceMemory) {
  const at::Tensor values = ones_on("cuda");
  const volatile float* const first = values.const_data_ptr<float>();
  EXPECT_EXIT(std::exit(static_cast<int>(*first)), testing::KilledBySignal(SIGSEGV), "");
}

TEST(Emulator, CatchesMixedDevices) {
  const at::Tensor values = ones_on("cuda:0");
  expect_caught([&] { values + ones_on("cpu"); }, "same device");
  expect_caught([&] { values + ones_on("cuda:1"); }, "same device");
  expect_caught([&] { values.index_select(0, at::zeros({1}, at::kLong)); }, "same device");
  EXPECT_EQ((values + at::scalar_tensor(1)).sum().item<float>(), 8);
}

TEST(Emulator, CatchesUninitialisedMemory) {
  const at::Tensor values = at::empty({4}, at::device(at::kCUDA));
  expect_caught([&] { values.add_(1); }, "uninitialised");
  expect_caught([&] { values.cpu(); }, "uninitialised");
  values.narrow(0, 0, 3).zero_();
  EXPECT_TRUE(values.sum().isnan().item<bool>());
}

TEST(Emulator, CatchesAHiddenWait) {
  const at::Tensor values = ones_on("cuda"), counts = values.to(at::kInt);
  forbid_waiting_for_gpu(true);
  const char* const kWait = "synchronizing";
  expect_caught([&] { values.sum().item<float>(); }, kWait);
  expect_caught([&] { values.cpu(); }, kWait);
  expect_caught([&] { at::ones({4}).to(values.device(), /*non_blocking=*/true); }, kWait);
  expect_caught([&] { at::repeat_interleave(counts); }, kWait);
  expect_caught([&] { values.index({values > 0}); }, kWait);
  EXPECT_NO_THROW(at::repeat_interleave(counts, std::optional<int64_t>(4)));
  forbid_waiting_for_gpu(false);
}

TEST(Emulator, CatchesTypesThatOnlyTheCpuAccepts) {
  const at::Tensor weight = ones_on("cuda"), rows = weight.unsqueeze(0).to(at::kBFloat16);
  expect_caught([&] { at::layer_norm(rows, {4}, weight, weight); }, "to be BFloat16");
}

template <class Work>
double peak_bytes_of(Work work) {
  emulated::forget_peak();
  const int64_t before = emulated::usage().bytes_in_use;
  work();
  return static_cast<double>(emulated::usage().peak_bytes - before);
}

class OnEmulator : public OnGpu {};

TEST_P(OnEmulator, AModelKnowsTheMemoryThatANodeTakes) {
  Model& model = *placed().model;
  const Optimizer optimizer(model.parameters(), gpu(), recipe().optimizer);
  StepClock clock(gpu().placement().device);
  std::vector<Pair> disjoint;
  for (uint32_t fragment = 0; fragment < 64; fragment += 2)
    disjoint.push_back({fragment, fragment + 1});
  const PairLoss loss{.embedding_weight = recipe().schema.values().at("loss.embedding_weight")};
  const Pass pass =
      prepare_pass(Feeder(reader(), gpu().placement()), {disjoint}, 1, loss.embedding_weight > 0);
  const double training = peak_bytes_of([&] {
    Descent descent(model, gpu(), clock);
    LossSum total;
    descend_pass(pass, loss, descent, total);
  });
  const double scoring = peak_bytes_of([&] {
    const at::NoGradGuard no_gradients;
    model.match({model.encode(pass.graphs)}, pass.matches[0].pairs);
  });
  const auto nodes = static_cast<double>(pass.size.nodes);
  const NodeBytes stated = model.node_bytes();
  for (const double share :
       {training / nodes / stated.training, scoring / nodes / stated.scoring}) {
    EXPECT_LE(share, 1);
    EXPECT_GE(share, 0.5);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, OnEmulator, testing::ValuesIn(kGpuRecipes), recipe_name);

}  // namespace
}  // namespace magnet
