// Usage: random_reads DATA READS CACHE_MIB
// Opens a data set and reads members of its split `train` at random, as contrastive training does.

#include <fmt/format.h>

#include <cstdio>
#include <exception>
#include <string>

#include "base/random.h"
#include "base/stopwatch.h"
#include "data/dataset.h"

int main(int count, char** words) try {
  if (count != 4) throw std::invalid_argument("usage: random_reads DATA READS CACHE_MIB");
  const size_t reads = std::stoull(words[2]);
  const magnet::Stopwatch opening;
  const magnet::Dataset data(words[1], std::stoull(words[3]) << 20);
  const std::vector<uint32_t> members = data.members_of("train");
  const double open_seconds = opening.seconds();

  const magnet::Stopwatch reading;
  magnet::Random random(0);
  size_t nodes = 0;
  for (size_t read = 0; read < reads; ++read) {
    const auto fragment = data.fragment(members.at(random.below(members.size())));
    for (const magnet::StoredGraph& graph : *fragment) nodes += graph.kinds.size();
  }
  fmt::println(R"({{"open_seconds": {}, "read_seconds": {}, "nodes": {}}})", open_seconds,
               reading.seconds(), nodes);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
