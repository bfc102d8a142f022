#include "base/filter.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <memory>
#include <system_error>

#include "base/child.h"
#include "base/process.h"

namespace magnet {
namespace {

void require(bool succeeded, const char* action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
}

// Tells when a child has used up its time.
class ChildClock {
 public:
  static constexpr int kTickMilliseconds = 50;

  explicit ChildClock(pid_t child) : child_(child) {
    has_clock_ = ::clock_getcpuclockid(child, &clock_) == 0;
  }

  // A tick counts for its length, however long this process was suspended in it.
  void note_silent_tick() {
    if (is_asleep(child_)) asleep_ += kTickMilliseconds / 1e3;
  }

  bool is_past(double seconds) const {
    timespec used{};
    if (has_clock_) ::clock_gettime(clock_, &used);
    return asleep_ > seconds ||
           static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9 > seconds;
  }

 private:
  pid_t child_;
  clockid_t clock_ = 0;
  bool has_clock_ = false;
  double asleep_ = 0;
};

}  // namespace

NamelessFile::NamelessFile(std::string_view content) : file_(std::tmpfile(), std::fclose) {
  require(file_ != nullptr, "cannot make a temporary file");
  require(std::fwrite(content.data(), 1, content.size(), get()) == content.size() &&
              std::fseek(get(), 0, SEEK_SET) == 0,
          "cannot write a temporary file");
}

// Children inherit the descriptor.
std::string NamelessFile::path() const {
  return fmt::format("/proc/self/fd/{}", ::fileno(get()));
}

FilterResult run_filter(const std::vector<std::string>& words, std::string_view input,
                        const FilterLimits& limits) {
  const NamelessFile in(input), errors("");
  std::array<int, 2> ends{};
  require(::pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe");
  const OpenFile out = own_file(::fdopen(ends[0], "r"), "a pipe");
  Child child({words, current_environment()},
              {in.get(), own_file(::fdopen(ends[1], "w"), "a pipe").get(), errors.get()},
              Child::Group::parents);
  // The limit on its own time also ends a child whose parent is suspended.
  const rlimit memory{limits.memory_bytes, limits.memory_bytes};
  const rlimit time{static_cast<rlim_t>(limits.seconds) + 2,
                    static_cast<rlim_t>(limits.seconds) + 2};
  ::prlimit(child.pid(), RLIMIT_AS, &memory, nullptr);
  ::prlimit(child.pid(), RLIMIT_CPU, &time, nullptr);

  FilterResult result;
  std::array<char, 1 << 14> buffer{};
  for (ChildClock clock(child.pid()); result.passed_limit.empty();) {
    pollfd waiting{ends[0], POLLIN, 0};
    if (clock.is_past(limits.seconds)) {
      result.passed_limit = fmt::format("more than {} s", limits.seconds);
    } else if (result.output.size() > limits.output_bytes) {
      result.passed_limit = fmt::format("more than {} bytes for its output", limits.output_bytes);
    } else if (::poll(&waiting, 1, ChildClock::kTickMilliseconds) > 0) {
      const ssize_t bytes = ::read(ends[0], buffer.data(), buffer.size());
      if (bytes == 0) break;
      if (bytes > 0) result.output.append(buffer.data(), bytes);
    } else {
      clock.note_silent_tick();
    }
  }
  if (!result.passed_limit.empty()) child.send(SIGKILL);
  result.status = child.wait();
  std::fseek(errors.get(), 0, SEEK_SET);
  result.errors.assign(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), errors.get()));
  return result;
}

}  // namespace magnet
