#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <thread>

#include "base/stopwatch.h"

namespace magnet {

// An exclusive claim among processes that share nothing but a file system. It needs neither file
// locks nor synchronised clocks, and is released on destruction.
//
// The lease is a folder of numbered claims, of which the highest counts. Its holder keeps changing
// that file. Once the holder has released it, has died on this machine or has been silent for too
// long, the next number is free, and only one process can create that file.
class Lease {
 public:
  static constexpr double kSilenceSeconds = 30;

  // Claims nothing yet. `folder` is the lease's own, such as RUN/.lease. Others may take over from
  // this process when it has been silent for `silence_seconds`.
  explicit Lease(std::filesystem::path folder, double silence_seconds = kSilenceSeconds);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  // Never waits. Silence is measured from one call on this object to the next, so keep the object
  // and ask again to succeed a holder that was killed on another machine.
  bool try_acquire();

  // Waits until the holder proves to be gone or alive. The latter is an InputError that names it.
  void acquire();

  // False once another process has taken over, as it may while this one is suspended. Ask before
  // each write to what the lease protects.
  bool held() const;
  // Throws unless held().
  void confirm() const;

 private:
  // The highest claim, as last read.
  struct Sighting {
    uint64_t number = 0;
    std::string text;
    Stopwatch unchanged;
    bool seen_beating = false;
  };

  bool is_vacant();
  bool claim(uint64_t number);
  bool write_pulse(const std::string& pulse) const;

  std::filesystem::path folder_;
  double silence_seconds_;
  std::optional<Sighting> sighting_;
  uint64_t number_ = 0;  // of this object's claim; zero for none
  std::string signature_;
  std::jthread heartbeat_;
};

}  // namespace magnet
