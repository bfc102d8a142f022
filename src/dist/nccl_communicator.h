#pragma once

#include <cuda_runtime_api.h>
#include <nccl.h>

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "dist/activity.h"
#include "dist/awake_time.h"
#include "dist/communicator.h"
#include "dist/end_job.h"

namespace magnet {

// Collectives over the memory of the current CUDA device, one device a rank. A call only puts its
// work on the stream.
//
// A collective with a dead peer never ends, and any blocking CUDA call behind it hangs too. So an
// event follows each, and a thread watches the events and NCCL's errors against a deadline.
class NcclCommunicator final : public Communicator {
 public:
  // `host` carries NCCL's id to the ranks. `stream` gives the stream on which the buffers are being
  // computed, so that collectives are ordered with that work. A fault that comes to light during a
  // call is thrown; any other goes to `on_fault`.
  NcclCommunicator(Communicator& host, std::function<cudaStream_t()> stream, double timeout_seconds,
                   FaultHandler on_fault = end_job);
  ~NcclCommunicator() override;

  std::string_view name() const override { return "nccl"; }
  int rank() const override { return host_.rank(); }
  int size() const override { return host_.size(); }
  void all_reduce(void* data, size_t count, Element element) override;
  void broadcast(void* data, size_t bytes, int root) override;
  void barrier() override { host_.barrier(); }
  void finish_enqueued() override;

 private:
  struct Enqueued {
    Enqueued(std::string_view name, cudaEvent_t event) : call(name), end(event) {}

    std::string_view call;
    cudaEvent_t end;
    Waiting waiting;
  };

  template <class Call>
  void enqueue(std::string_view name, Call call);
  void await_acceptance(std::string_view call, ncclResult_t status);
  std::optional<std::string> poll_events();
  std::optional<std::string> poll_errors();
  void watch(int device);
  void abort();
  [[noreturn]] void fail(const std::string& fault);

  Communicator& host_;
  std::function<cudaStream_t()> stream_;
  double timeout_seconds_;
  FaultHandler on_fault_;

  std::mutex nccl_mutex_;  // one thread at a time may use a communicator
  ncclComm_t comm_ = nullptr;

  std::mutex queue_mutex_;
  std::deque<Enqueued> queue_;
  AwakeTime oldest_waits_;  // since its turn came

  bool reported_ = false;
  std::jthread watcher_;
};

}  // namespace magnet
