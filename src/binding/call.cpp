#include "binding/call.h"

#include <malloc.h>

#include <mutex>

#include "runtime/cpu.h"

namespace magnet::binding {
namespace {

std::mutex counting_calls;
int long_calls = 0;

// glibc cannot be asked for its settings. These are where its own adjustment of them ends.
void return_freed_memory() {
  constexpr int kMostMappings = 65536, kSmallestMapping = 32 << 20;
  ::mallopt(M_MMAP_MAX, kMostMappings);
  ::mallopt(M_MMAP_THRESHOLD, kSmallestMapping);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kSmallestMapping);
}

}  // namespace

// Between calls the process is the user's, and must shrink again when it frees a large array.
LongCall::LongCall(const StopFlag& stop) : request_(stop.raised) {
  const std::scoped_lock lock(counting_calls);
  if (long_calls++ == 0) keep_freed_memory();
}

LongCall::~LongCall() {
  const std::scoped_lock lock(counting_calls);
  if (--long_calls == 0) return_freed_memory();
}

std::string from_bytes(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

nb::str to_text(std::string_view bytes) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it
  PyObject* text = PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape");
  if (text == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

}  // namespace magnet::binding
