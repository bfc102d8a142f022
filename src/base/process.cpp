#include "base/process.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <optional>
#include <sstream>

namespace magnet {
namespace {

struct Status {
  char state = 0;
  uint64_t start_ticks = 0;
};

// Fields 3 and 22 of proc_pid_stat(5). Field 2 is a name in brackets, which may hold anything.
std::optional<Status> status_of(int64_t pid) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  Status status;
  fields >> status.state;
  std::string skipped;
  for (int field = 4; field < 22; ++field) fields >> skipped;
  if (!(fields >> status.start_ticks)) return std::nullopt;
  return status;
}

// Empty if unknown.
std::string own_pid_space() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code error;
  const std::string space = std::filesystem::read_symlink("/proc/self/ns/pid", error);
  return boot.empty() || error ? "" : boot + "/" + space;
}

}  // namespace

std::string host_name() {
  utsname machine{};
  ::uname(&machine);
  return machine.nodename;
}

bool is_asleep(int64_t pid) {
  return status_of(pid).value_or(Status{.state = 'S'}).state == 'S';
}

ProcessId ProcessId::self() {
  return {host_name(), own_pid_space(), ::getpid(),
          status_of(::getpid()).value_or(Status{}).start_ticks};
}

bool ProcessId::is_dead() const {
  if (pid_space.empty() || pid_space != own_pid_space() || host != host_name()) return false;
  if (::kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH) return true;
  // /proc may hide the processes of other users.
  const std::optional<Status> status = status_of(pid);
  return status && (status->state == 'Z' || status->start_ticks != start_ticks);
}

std::ostream& operator<<(std::ostream& stream, const ProcessId& process) {
  return stream << std::quoted(process.host) << ' ' << std::quoted(process.pid_space) << ' '
                << process.pid << ' ' << process.start_ticks;
}

std::istream& operator>>(std::istream& stream, ProcessId& process) {
  return stream >> std::quoted(process.host) >> std::quoted(process.pid_space) >> process.pid >>
         process.start_ticks;
}

}  // namespace magnet
