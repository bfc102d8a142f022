#include "data/stages/signature_store.h"

#include <array>
#include <cstring>
#include <span>

namespace magnet {
namespace {

// The exact hash and the number of tokens. The tokens and the lines follow it.
using SignatureHead = std::array<uint64_t, 2>;

template <class Numbers>
std::string_view bytes_of_numbers(const Numbers& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), std::span(numbers).size_bytes()};
}

std::vector<uint32_t> numbers_of_bytes(std::string_view bytes) {
  std::vector<uint32_t> numbers(bytes.size() / sizeof(uint32_t));
  bytes.copy(reinterpret_cast<char*>(numbers.data()), bytes.size());
  return numbers;
}

CloneSignature unpack_signature(std::string_view bytes) {
  SignatureHead head{};
  const std::string_view numbers = bytes.substr(sizeof(head));
  std::memcpy(head.data(), bytes.data(), sizeof(head));
  const size_t token_bytes = head[1] * sizeof(uint32_t);
  return {head[0], numbers_of_bytes(numbers.substr(0, token_bytes)),
          numbers_of_bytes(numbers.substr(token_bytes))};
}

}  // namespace

void SignatureStore::add(const CloneSignature* signature) {
  std::string bytes;
  if (signature != nullptr) {
    bytes.append(bytes_of_numbers(SignatureHead{signature->exact_hash, signature->tokens.size()}))
        .append(bytes_of_numbers(signature->tokens))
        .append(bytes_of_numbers(signature->lines));
  }
  if (!rest_ && first_.size() + bytes.size() > memory_bytes_) rest_.emplace();
  if (rest_) {
    rest_->append(bytes);
  } else {
    first_ += bytes;
  }
  offsets_.push_back(offsets_.back() + bytes.size());
}

CloneSignature SignatureStore::operator[](uint32_t fragment) const {
  const uint64_t start = offsets_.at(fragment), end = offsets_.at(fragment + 1);
  return end <= first_.size()
             ? unpack_signature(std::string_view(first_).substr(start, end - start))
             : unpack_signature(rest_->read(start - first_.size(), end - start));
}

}  // namespace magnet
