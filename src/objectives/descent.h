#pragma once

#include <c10/util/FunctionRef.h>

#include <vector>

#include "models/feeder.h"
#include "models/model.h"
#include "runtime/runtime.h"
#include "runtime/step_clock.h"

namespace magnet {

// What goes through the model at once.
struct PassSize {
  int64_t nodes = 0;
  size_t units = 0;  // a single one cannot be divided
};

// An objective's way to the model and to the other ranks, for one step. If memory runs out, the
// step starts again on this rank alone, in smaller passes, with the same Descent.
class Descent {
 public:
  Descent(const Model& model, const Runtime& runtime, StepClock& clock)
      : model_(model), runtime_(runtime), clock_(clock) {}

  const Model& model() const { return model_; }

  // Runs one pass, and notes its size in case it does not fit.
  void pass(PassSize size, c10::function_ref<void()> work);

  // Model::encode. Only the table rows of graphs that come through here reach the optimiser.
  at::Tensor encode(const TrainingGraphs& graphs);

  // These add to the weights' gradients, and skip whatever depends on frozen weights alone.
  void backward(const at::Tensor& loss);
  void backward(const std::vector<at::Tensor>& outputs, const std::vector<at::Tensor>& gradients);

  // All ranks' rows, where each gives its own and zeros in place of the others. Every rank must
  // call it equally often in a step, and so never inside a pass.
  at::Tensor gather(const at::Tensor& own_rows);

  // Whether this rank reports a loss that all ranks have computed.
  bool speaks_for_all() const { return runtime_.is_first(); }

  // For the trainer.
  void start_again() { next_gathering_ = 0; }
  PassSize last_pass() const { return last_pass_; }
  const std::vector<int32_t>& table_rows() const { return table_rows_; }

 private:
  const Model& model_;
  const Runtime& runtime_;
  StepClock& clock_;
  PassSize last_pass_;
  std::vector<int32_t> table_rows_;
  // The other ranks have moved on, so a step that starts again is given these once more.
  std::vector<at::Tensor> gathered_;
  size_t next_gathering_ = 0;
};

}  // namespace magnet
