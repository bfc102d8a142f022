#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace magnet::sweep {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

// Splits at blanks, but not within quotes or after a backslash. Nothing is expanded.
std::vector<std::string> split_words(std::string_view text);

struct Command {
  std::vector<std::string> words;
  Environment environment;
  // Ends the process and all that it has started. A launcher needs SIGTERM to take its ranks along.
  int kill_signal = 0;
};

// A child that ends with this object, and with the thread that made it even if that is killed. It
// has a process group of its own, so that Ctrl-C reaches it only as the parent decides.
class Process {
 public:
  // Appends the child's output to `log`. Throws InputError if the program cannot be started.
  Process(const Command& command, const std::filesystem::path& log);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void send(int signal) const;

  // Once the child has ended, its status as a shell reports it: 128 + N for signal N.
  std::optional<int> poll();

 private:
  pid_t pid_ = 0;
  int kill_signal_;
  std::optional<int> status_;
};

inline constexpr int kKilledBySignal = 128;

}  // namespace magnet::sweep
