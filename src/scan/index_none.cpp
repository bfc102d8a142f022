#include <stdexcept>

#include "scan/index.h"

namespace magnet::scan {

std::string faiss_version() {
  return {};
}

std::vector<int64_t> search_index(std::span<const float> /*queries*/,
                                  std::span<const float> /*targets*/, int64_t /*width*/,
                                  int64_t /*count*/) {
  throw std::logic_error("this build has no Faiss");
}

}  // namespace magnet::scan
