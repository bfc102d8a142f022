#include "sweep/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "base/error.h"

namespace magnet::sweep {
namespace {

class Descriptor {
 public:
  Descriptor(int number, const std::string& name) : number_(number) {
    if (number < 0) throw std::system_error(errno, std::generic_category(), "cannot open " + name);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  int number() const { return number_; }
  void close() {
    if (number_ >= 0) ::close(std::exchange(number_, -1));
  }

 private:
  int number_;
};

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

void wait_for(pid_t pid) {
  while (::waitpid(pid, nullptr, 0) < 0 && errno == EINTR) continue;
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string::npos) environment[text.substr(0, equals)] = text.substr(equals + 1);
  }
  return environment;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      if (letter == '\\' && quote == 0 && at + 1 < text.size()) ++at;
      words.back() += text[at];
    }
  }
  if (quote != 0) throw InputError("a quote is not closed in: {}", text);
  return words;
}

Process::Process(const Command& command, const std::filesystem::path& log)
    : kill_signal_(command.kill_signal) {
  // The child of a process with threads must not allocate, so all is made ready before the fork.
  std::vector<std::string> words = command.words;
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  const std::vector<char*> argv = null_terminated(words);
  const std::vector<char*> envp = null_terminated(variables);
  const Descriptor input(::open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null");
  const Descriptor output(::open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666),
                          log);
  // A successful exec closes this pipe, and a failed one sends errno through it.
  std::array ends = {-1, -1};
  const bool has_pipe = ::pipe2(ends.data(), O_CLOEXEC) == 0;
  const Descriptor errors_in(has_pipe ? ends[0] : -1, "a pipe");
  Descriptor errors_out(ends[1], "a pipe");

  const pid_t parent = ::getpid();
  pid_ = ::fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (pid_ == 0) {
    ::setpgid(0, 0);
    ::signal(SIGTERM, SIG_DFL);  // until the exec, the parent's handler would swallow it
    ::prctl(PR_SET_PDEATHSIG, kill_signal_);
    if (::getppid() != parent) ::_exit(1);
    ::dup2(input.number(), STDIN_FILENO);
    ::dup2(output.number(), STDOUT_FILENO);
    ::dup2(output.number(), STDERR_FILENO);
    ::execvpe(argv[0], argv.data(), envp.data());
    const int error = errno;
    ::_exit(::write(errors_out.number(), &error, sizeof error) < 0 ? 2 : 1);
  }

  errors_out.close();
  int error = 0;
  while (::read(errors_in.number(), &error, sizeof error) < 0 && errno == EINTR) continue;
  if (error == 0) return;
  wait_for(pid_);
  throw InputError("cannot start {}: {}", words.front(), std::strerror(error));
}

Process::~Process() {
  if (status_) return;
  send(kill_signal_);
  wait_for(pid_);
}

void Process::send(int signal) const {
  if (!status_) ::kill(pid_, signal);
}

std::optional<int> Process::poll() {
  if (status_) return status_;
  int raw = 0;
  const pid_t ended = ::waitpid(pid_, &raw, WNOHANG);
  if (ended < 0)
    throw std::system_error(errno, std::generic_category(), "cannot wait for a process");
  if (ended > 0) status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : kKilledBySignal + WTERMSIG(raw);
  return status_;
}

}  // namespace magnet::sweep
