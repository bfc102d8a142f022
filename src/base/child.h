#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace magnet {

using Environment = std::map<std::string, std::string>;

Environment current_environment();

struct Command {
  std::vector<std::string> words;
  Environment environment;
  // Ends the process and all that it has started. A launcher needs SIGTERM to take its ranks along.
  int kill_signal = SIGKILL;
};

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Takes the result of fopen() or the like. If that is null, throws "cannot open `name`".
OpenFile own_file(std::FILE* file, const std::string& name);

// A process that ends with this object, and with the thread that made it even if that is killed.
// It is started with no shell, and by any thread.
class Child {
 public:
  struct Streams {
    std::FILE* input;
    std::FILE* output;
    std::FILE* errors;
  };
  // In a process group of its own, Ctrl-C reaches the child only as the parent decides.
  enum class Group : uint8_t { parents, own };

  // Throws InputError if the program cannot be started.
  Child(const Command& command, Streams streams, Group group);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  void send(int signal) const;

  // Once the child has ended, its status as a shell reports it: 128 + N for signal N.
  std::optional<int> poll();
  int wait();

 private:
  // False if there is no such child.
  bool reap(int options);

  pid_t pid_ = 0;
  int kill_signal_;
  std::optional<int> status_;
};

inline constexpr int kKilledBySignal = 128;

}  // namespace magnet
