#include "objectives/descent.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <torch/csrc/autograd/autograd.h>

#include "dist/activity.h"

namespace magnet {

void Descent::pass(PassSize size, c10::function_ref<void()> work) {
  last_pass_ = size;
  work();
  note_progress();
}

at::Tensor Descent::encode(const TrainingGraphs& graphs) {
  if (at::GradMode::is_enabled())
    table_rows_.insert(table_rows_.end(), graphs.table_rows.begin(), graphs.table_rows.end());
  return model_.encode(graphs);
}

void Descent::backward(const at::Tensor& loss) {
  clock_.end(Phase::forward);
  if (loss.requires_grad()) loss.backward();
  clock_.end(Phase::backward);
}

void Descent::backward(const std::vector<at::Tensor>& outputs,
                       const std::vector<at::Tensor>& gradients) {
  clock_.end(Phase::forward);
  std::vector<at::Tensor> learning, given;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].requires_grad()) continue;
    learning.push_back(outputs[i]);
    given.push_back(gradients[i]);
  }
  if (!learning.empty()) torch::autograd::backward(learning, given);
  clock_.end(Phase::backward);
}

at::Tensor Descent::gather(const at::Tensor& own_rows) {
  if (next_gathering_ == gathered_.size()) {
    clock_.end(Phase::forward);
    runtime_.all_reduce(own_rows);
    clock_.end(Phase::waiting);
    gathered_.push_back(own_rows);
  }
  return gathered_[next_gathering_++];
}

}  // namespace magnet
