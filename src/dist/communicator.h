#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace magnet {

enum class Element : uint8_t { float32, float64, int64 };

// The collectives that data-parallel work needs. Every rank makes the same calls in the same
// order, from one thread. A call returns when its result is in place, or throws. On a device, "in
// place" is for later work on the same stream.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  virtual std::string_view name() const = 0;
  virtual int rank() const = 0;
  virtual int size() const = 0;

  // Replaces `data` by its sum over the ranks.
  virtual void all_reduce(void* data, size_t count, Element element) = 0;
  virtual void broadcast(void* data, size_t bytes, int root) = 0;

  // No rank returns before all have called.
  virtual void barrier() = 0;

  // Waits until the device has done all earlier calls, and throws unless they succeeded.
  virtual void finish_enqueued() {}
};

// Every rank's `value`, in the order of ranks. For communicators over host memory.
inline std::vector<int64_t> all_gather(Communicator& ranks, int64_t value) {
  std::vector<int64_t> values(ranks.size());
  values[ranks.rank()] = value;
  ranks.all_reduce(values.data(), values.size(), Element::int64);
  return values;
}

// Gives every rank the root's values. For communicators over host memory.
template <class Contiguous>
void broadcast_all(Communicator& ranks, Contiguous& values, int root) {
  size_t size = values.size();
  ranks.broadcast(&size, sizeof size, root);
  values.resize(size);
  ranks.broadcast(values.data(), size * sizeof(*values.data()), root);
}

// Every rank's `own`, in the order of ranks.
inline std::vector<std::string> all_gather_text(Communicator& ranks, std::string own) {
  std::vector<std::string> texts(ranks.size());
  texts[ranks.rank()] = std::move(own);
  for (int rank = 0; rank < ranks.size(); ++rank) broadcast_all(ranks, texts[rank], rank);
  return texts;
}

// A process that works alone.
class SoloCommunicator final : public Communicator {
 public:
  std::string_view name() const override { return "none"; }
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void all_reduce(void* /*data*/, size_t /*count*/, Element /*element*/) override {}
  void broadcast(void* /*data*/, size_t /*bytes*/, int /*root*/) override {}
  void barrier() override {}
};

}  // namespace magnet
