#include "emulated_gpu/ledger.h"

#include <c10/util/Exception.h>
#include <nlohmann/json.hpp>

#include <atomic>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <mutex>
#include <thread>

#include "runtime/gpu.h"

namespace magnet::emulated {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Usage, operators, waits, uploaded_bytes, attention_blocks,
                                   empty_attention_blocks, peak_bytes)

namespace {

std::mutex usage_mutex;
Usage total_usage;
std::atomic<bool> hung = false;
std::atomic<bool> waiting_is_forbidden = false;

thread_local int open_device_work = 0;
thread_local double device_seconds = 0;

double thread_seconds() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// Each process adds one line of JSON to the file that MAGNET_EMULATED_USAGE names.
[[gnu::destructor]] void report_usage() {
  if (const char* path = std::getenv("MAGNET_EMULATED_USAGE")) {
    std::ofstream(path, std::ios::app) << nlohmann::json(usage()).dump() + '\n';
  }
}

}  // namespace

void record(const std::function<void(Usage&)>& change) {
  const std::scoped_lock lock(usage_mutex);
  change(total_usage);
}

Usage usage() {
  const std::scoped_lock lock(usage_mutex);
  return total_usage;
}

void forget_peak() {
  record([](Usage& used) { used.peak_bytes = used.bytes_in_use; });
}

void wait_for_device(std::string_view cause) {
  TORCH_CHECK(!waiting_is_forbidden, cause, " is a synchronizing CUDA operation");
  int64_t number = 0;
  record([&](Usage& used) { number = ++used.waits; });
  static const char* const last = std::getenv("MAGNET_EMULATED_HANG");
  if (last != nullptr && number == std::stoll(last)) hung = true;
  while (hung) std::this_thread::yield();
}

bool is_hung() {
  return hung;
}

DeviceWork::DeviceWork() {
  if (open_device_work++ == 0) device_seconds -= thread_seconds();
}

DeviceWork::~DeviceWork() {
  if (--open_device_work == 0) device_seconds += thread_seconds();
}

double host_seconds() {
  return thread_seconds() - device_seconds;
}

}  // namespace magnet::emulated

void magnet::forbid_waiting_for_gpu(bool forbidden) {
  emulated::waiting_is_forbidden = forbidden;
}
