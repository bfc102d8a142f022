#include "base/filter.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>

#include "base/error.h"
#include "base/stopwatch.h"

namespace magnet {
namespace {

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

void require(bool succeeded, const char* action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), action);
}

File file_with(std::string_view content) {
  File file(std::tmpfile());
  require(file != nullptr, "cannot make a temporary file");
  require(std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
              std::fseek(file.get(), 0, SEEK_SET) == 0,
          "cannot write a temporary file");
  return file;
}

pid_t spawn(const std::vector<std::string>& words, std::array<std::FILE*, 3> streams) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) {
    posix_spawn_file_actions_adddup2(&actions, ::fileno(streams[stream]), stream);
  }
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw InputError("cannot start {}: {}", words[0], std::strerror(error));
  return child;
}

}  // namespace

FilterResult run_filter(const std::vector<std::string>& words, std::string_view input,
                        const FilterLimits& limits) {
  const File in = file_with(input), errors = file_with("");
  std::array<int, 2> ends{};
  require(::pipe2(ends.data(), O_CLOEXEC) == 0, "cannot make a pipe");
  const File out(::fdopen(ends[0], "r"));
  const pid_t child = spawn(words, {in.get(), File(::fdopen(ends[1], "w")).get(), errors.get()});
  // The limit on its own time also ends a child whose parent was killed.
  const rlimit memory{limits.memory_bytes, limits.memory_bytes};
  const rlimit time{static_cast<rlim_t>(limits.seconds) + 2,
                    static_cast<rlim_t>(limits.seconds) + 2};
  ::prlimit(child, RLIMIT_AS, &memory, nullptr);
  ::prlimit(child, RLIMIT_CPU, &time, nullptr);

  FilterResult result;
  std::array<char, 1 << 14> buffer{};
  for (const Stopwatch watch; result.passed_limit.empty();) {
    const double left = limits.seconds - watch.seconds();
    pollfd waiting{ends[0], POLLIN, 0};
    if (left <= 0) {
      result.passed_limit = fmt::format("more than {} s", limits.seconds);
    } else if (result.output.size() > limits.output_bytes) {
      result.passed_limit = fmt::format("more than {} bytes for its output", limits.output_bytes);
    } else if (::poll(&waiting, 1, static_cast<int>(1000 * left) + 1) > 0) {
      const ssize_t bytes = ::read(ends[0], buffer.data(), buffer.size());
      if (bytes == 0) break;
      if (bytes > 0) result.output.append(buffer.data(), bytes);
    }
  }
  if (!result.passed_limit.empty()) ::kill(child, SIGKILL);
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) require(errno == EINTR, "cannot wait for a child");
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  std::fseek(errors.get(), 0, SEEK_SET);
  result.errors.assign(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), errors.get()));
  return result;
}

}  // namespace magnet
