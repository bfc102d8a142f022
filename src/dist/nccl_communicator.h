#pragma once

#include <cuda_runtime_api.h>
#include <nccl.h>

#include <functional>

#include "dist/communicator.h"

namespace magnet {

// Collectives over the memory of the current CUDA device, one device a rank.
//
// A collective with a dead peer never ends, and any blocking CUDA call behind it hangs too. So the
// communicator is non-blocking, and every call polls for its own end against a deadline.
class NcclCommunicator final : public Communicator {
 public:
  // `host` carries NCCL's id to the ranks. `stream` gives the stream on which the buffers are being
  // computed, so that collectives are ordered with that work.
  NcclCommunicator(Communicator& host, std::function<cudaStream_t()> stream,
                   double timeout_seconds);
  ~NcclCommunicator() override;

  std::string_view name() const override { return "nccl"; }
  int rank() const override { return host_.rank(); }
  int size() const override { return host_.size(); }
  void all_reduce(void* data, size_t count, Element element) override;
  void broadcast(void* data, size_t bytes, int root) override;
  void barrier() override { host_.barrier(); }

 private:
  template <class Enqueue>
  void run(std::string_view call, Enqueue enqueue);
  void wait(std::string_view call, ncclResult_t status, const std::function<bool()>& finished);
  void abort();
  [[noreturn]] void fail(std::string_view call, std::string_view reason);

  Communicator& host_;
  std::function<cudaStream_t()> stream_;
  double timeout_seconds_;
  ncclComm_t comm_ = nullptr;
};

}  // namespace magnet
