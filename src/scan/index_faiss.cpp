#include <faiss/IndexHNSW.h>
#include <fmt/format.h>
#include <omp.h>

#include <algorithm>

#include "scan/index.h"

namespace magnet::scan {

std::string faiss_version() {
  return fmt::format("{}.{}.{}", FAISS_VERSION_MAJOR, FAISS_VERSION_MINOR, FAISS_VERSION_PATCH);
}

std::vector<int64_t> search_index(std::span<const float> queries, std::span<const float> targets,
                                  int64_t width, int64_t count) {
  constexpr int kLinks = 32;
  constexpr int kLeastBreadth = 100;
  faiss::IndexHNSWFlat index(static_cast<int>(width), kLinks, faiss::METRIC_INNER_PRODUCT);
  index.hnsw.efConstruction = kLeastBreadth;
  index.hnsw.efSearch = std::max<int>(kLeastBreadth, 2 * count);

  // Threads that insert at once would link the graph differently in each run.
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  index.add(std::ssize(targets) / width, targets.data());
  omp_set_num_threads(threads);

  const int64_t rows = std::ssize(queries) / width;
  std::vector<float> products(rows * count);
  std::vector<int64_t> nearest(rows * count);
  index.search(rows, queries.data(), count, products.data(), nearest.data());
  return nearest;
}

}  // namespace magnet::scan
