#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>

namespace magnet {

std::string host_name();

// Whether a process of this machine waits for something. One that is suspended, or that waits only
// for its turn or for a disk, does not.
bool is_asleep(int64_t pid);

// Tells a process from all others, on any machine and at any time.
struct ProcessId {
  std::string host;
  std::string pid_space;  // the boot and the namespace in which `pid` has its meaning
  int64_t pid = 0;
  uint64_t start_ticks = 0;  // pids are used again

  static ProcessId self();

  // False where that cannot be known, as for a process of another machine.
  bool is_dead() const;
};

std::ostream& operator<<(std::ostream& stream, const ProcessId& process);
std::istream& operator>>(std::istream& stream, ProcessId& process);

}  // namespace magnet
