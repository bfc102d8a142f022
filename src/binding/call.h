#pragma once

// What the parts of the module share. python/magnet checks the arguments, and documents them.

#include <fmt/ranges.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/stop_request.h"

namespace magnet::binding {

namespace nb = nanobind;

// Python raises it at Ctrl-C, from another thread than the one that works.
struct StopFlag {
  std::atomic<bool> raised = false;
};

// Lasts as long as a call that runs a model. It releases the GIL.
class LongCall {
 public:
  explicit LongCall(const StopFlag& stop);
  LongCall(const LongCall&) = delete;
  LongCall& operator=(const LongCall&) = delete;
  ~LongCall();

 private:
  nb::gil_scoped_release released_;
  StopRequest request_;
};

// Code, ids and paths need not be UTF-8, so they arrive as bytes, and leave with Python's escapes.
std::string from_bytes(const nb::bytes& bytes);
nb::str to_text(std::string_view bytes);

template <class Value>
nb::ndarray<nb::numpy, Value> to_array(std::vector<Value> values) {
  auto kept = std::make_unique<std::vector<Value>>(std::move(values));
  const nb::capsule owner(
      kept.get(), [](void* vector) noexcept { delete static_cast<std::vector<Value>*>(vector); });
  std::vector<Value>& owned = *kept.release();
  return {owned.data(), {owned.size()}, owner};
}

// The place of `word` among the `names` of a choice.
template <class Choice, class Names>
Choice choice_named(std::string_view what, std::string_view word, const Names& names) {
  const auto found = std::ranges::find(names, word);
  if (found != names.end()) return static_cast<Choice>(found - names.begin());
  throw InputError("{:?} is not a {}: choose one of {}", word, what, fmt::join(names, ", "));
}

void bind_dataset(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_model(nb::module_& module);
void bind_training(nb::module_& module);

}  // namespace magnet::binding
