// Trains with an evaluation hook of its own, and then scores a pair. It also runs under mpirun.
//
//   watch_recall CONFIG DATA RUN [key=value...]

#include <magnet/magnet.h>

#include <algorithm>
#include <exception>
#include <iostream>

namespace {

constexpr const char* kByLoop =
    "int gcd(int a, int b) { while (b != 0) { int r = a % b; a = b; b = r; } return a; }";
constexpr const char* kByRecursion = "int gcd(int a, int b) { return b == 0 ? a : gcd(b, a % b); }";

// A figure that magnet does not report: the share of clones that outscore every other pair.
double recall_without_false_alarms(const std::vector<magnet::api::ScoredPair>& pairs) {
  double highest_other = -1;
  for (const auto& pair : pairs) {
    if (!pair.clone) highest_other = std::max(highest_other, pair.score);
  }
  double clones = 0, found = 0;
  for (const auto& pair : pairs) {
    clones += pair.clone ? 1 : 0;
    found += pair.clone && pair.score > highest_other ? 1 : 0;
  }
  return clones == 0 ? 0 : found / clones;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) {
    std::cerr << "usage: watch_recall CONFIG DATA RUN [key=value...]\n";
    return 2;
  }
  magnet::api::Job job;
  if (job.rank() != 0) std::cout.setstate(std::ios::failbit);  // the first speaks for all

  const auto watch = [](magnet::api::Training& training) {
    const double recall = recall_without_false_alarms(training.score("valid"));
    std::cout << "step " << training.step() << ": recall without false alarms " << recall << '\n';
    if (recall > 0.95) training.stop();
  };
  std::vector<std::string> settings(argv + 4, argv + argc);
  settings.push_back(std::string("data=") + argv[2]);
  settings.push_back(std::string("out=") + argv[3]);
  magnet::api::train(job, argv[1], settings, {{/*every_steps=*/10, watch}});

  const magnet::api::Comparison pair =
      magnet::api::Detector(job, argv[3]).compare(kByLoop, kByRecursion);
  std::cout << "score " << pair.score << ", " << (pair.clone ? "clones" : "not clones") << ", "
            << pair.type << '\n';
  job.finish();
  return 0;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
