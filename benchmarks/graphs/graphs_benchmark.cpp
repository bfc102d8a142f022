// Measures the graphs layer on one thread. docs/graphs.md has the commands and the results.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <ctime>
#include <exception>
#include <filesystem>
#include <iostream>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/random.h"
#include "graphs/fragment.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

double cpu_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

// Builds graphs, lists the sources that are not clean, and keeps the totals.
class Tally {
 public:
  CloneSignature parse(const std::string& name, const std::string& source,
                       const GraphOptions& options = {}) {
    const double start = cpu_seconds();
    CloneSignature signature;
    {
      ParsedFragment fragment = parse_fragment(source, options);
      ++counts_.at(static_cast<size_t>(fragment.status));
      if (fragment.status != ParseStatus::clean) fmt::print("{}: {}\n", name, fragment.reason);
      signature = std::move(fragment.signature);
    }
    seconds_ += cpu_seconds() - start;
    megabytes_ += static_cast<double>(source.size()) / 1e6;
    return signature;
  }

  void print() const {
    fmt::print("{} clean, {} recovered, {} unparsable, {} oversized\n", counts_[0], counts_[1],
               counts_[2], counts_[3]);
    fmt::print("{:.1f} MB in {:.2f} s of CPU time: {:.1f} MB/s\n", megabytes_, seconds_,
               megabytes_ / seconds_);
  }

 private:
  std::array<size_t, 4> counts_{};
  double seconds_ = 0;
  double megabytes_ = 0;
};

// Whole files, however large.
void measure_folder(const fs::path& folder) {
  constexpr size_t kNoLimit = std::numeric_limits<uint32_t>::max();
  Tally tally;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".java") continue;
    tally.parse(entry.path().string(), read_file(entry.path()),
                {.max_ast_nodes = kNoLimit, .max_flow_edges = kNoLimit});
  }
  tally.print();
}

void measure_typing(const std::vector<CloneSignature>& signatures) {
  constexpr size_t kPairs = 5'000'000;
  Random random(1);
  const auto draw = [&]() -> auto& { return signatures[random.below(signatures.size())]; };
  size_t weak = 0;
  const double start = cpu_seconds();
  for (size_t pair = 0; pair < kPairs; ++pair) {
    weak += classify_clone(draw(), draw()) == CloneType::t4 ? 1 : 0;
  }
  fmt::print("{} random pairs typed in {:.2f} s of CPU time ({} are T4)\n", kPairs,
             cpu_seconds() - start, weak);
}

void measure_functions(const fs::path& file) {
  Tally tally;
  std::vector<CloneSignature> signatures;
  std::istringstream lines(read_file(file));
  for (std::string line; std::getline(lines, line);) {
    const auto row = nlohmann::json::parse(line);
    signatures.push_back(tally.parse(row.at("idx"), row.at("func")));
  }
  if (signatures.empty()) throw InputError("{} holds no functions", file.string());
  tally.print();
  measure_typing(signatures);
}

// Reads {"sources": [text], "pairs": [[a, b]]} and prints each pair's type. See clone_types.py.
void print_types(std::istream& input) {
  const auto job = nlohmann::json::parse(input);
  std::vector<ParsedFragment> fragments;
  for (const auto& source : job.at("sources")) {
    fragments.push_back(parse_fragment(source.get<std::string>()));
    fragments.back().views = {};
  }
  for (const auto& pair : job.at("pairs")) {
    const CloneSignature& a = fragments.at(pair.at(0)).signature;
    const CloneSignature& b = fragments.at(pair.at(1)).signature;
    const bool parsed = !a.tokens.empty() && !b.tokens.empty();
    fmt::print("{}\n",
               parsed ? kCloneTypeNames.at(static_cast<size_t>(classify_clone(a, b))) : "-");
  }
}

}  // namespace
}  // namespace magnet

int main(int argc, char** argv) try {  // NOLINT(bugprone-exception-escape): only if stderr is gone
  using namespace magnet;
  if (argc != 2) throw InputError("usage: graphs_benchmark data.jsonl|FOLDER|--types");
  if (std::string_view(argv[1]) == "--types") {
    print_types(std::cin);
  } else if (std::filesystem::is_directory(argv[1])) {
    measure_folder(argv[1]);
  } else {
    measure_functions(argv[1]);
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
