// Measures the graphs layer. docs/performance.md has the commands and the results.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <exception>
#include <filesystem>
#include <iostream>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/random.h"
#include "base/stopwatch.h"
#include "graphs/fragment.h"
#include "graphs/front_end.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

double cpu_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

struct Source {
  std::string name;
  std::string text;
  Language language = kDefaultLanguage;
};

// Builds the graphs on all cores, and lists the sources that are not clean.
std::vector<CloneSignature> measure_building(const std::vector<Source>& sources,
                                             const GraphOptions& options) {
  if (sources.empty()) throw InputError("found no source");
  std::vector<ParsedFragment> fragments(sources.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < sources.size(); index = next++) {
      GraphOptions own = options;
      own.language = sources[index].language;
      fragments[index] = parse_fragment(sources[index].text, own);
      fragments[index].views = {};
    }
  };
  const unsigned threads = std::max(1U, std::thread::hardware_concurrency());
  const Stopwatch wall;
  const double cpu_start = cpu_seconds();
  std::vector<std::jthread> workers(threads);
  for (std::jthread& worker : workers) worker = std::jthread(work);
  workers.clear();
  const double seconds = wall.seconds();
  const double cpu = cpu_seconds() - cpu_start;

  std::array<size_t, 4> counts{};
  double megabytes = 0;
  std::vector<CloneSignature> signatures;
  for (size_t index = 0; index < sources.size(); ++index) {
    ParsedFragment& fragment = fragments[index];
    ++counts.at(static_cast<size_t>(fragment.status));
    megabytes += static_cast<double>(sources[index].text.size()) / 1e6;
    if (!fragment.reason.empty()) fmt::print("{}: {}\n", sources[index].name, fragment.reason);
    signatures.push_back(std::move(fragment.signature));
  }
  fmt::print("{} clean, {} recovered, {} unparsable, {} oversized\n", counts[0], counts[1],
             counts[2], counts[3]);
  fmt::print("{:.1f} MB in {:.2f} s on {} threads: {:.1f} MB/s, or {:.1f} MB a CPU second\n",
             megabytes, seconds, threads, megabytes / seconds, megabytes / cpu);
  return signatures;
}

// Whole files, with room for the largest that people write.
void measure_folder(const fs::path& folder) {
  std::vector<Source> sources;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    const std::optional<Language> language = language_of(entry.path());
    if (entry.is_regular_file() && language && front_end(*language).has_source()) {
      sources.push_back({entry.path().string(), read_file(entry.path()), *language});
    }
  }
  measure_building(sources, {.max_ast_nodes = 1'000'000, .max_flow_edges = 1'000'000});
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
  std::vector<Source> sources;
  std::istringstream lines(read_file(file));
  for (std::string line; std::getline(lines, line);) {
    const auto row = nlohmann::json::parse(line);
    sources.push_back({row.at("idx"), row.at("func")});
  }
  measure_typing(measure_building(sources, {}));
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
