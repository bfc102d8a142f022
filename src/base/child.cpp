#include "base/child.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "base/error.h"

namespace magnet {
namespace {

// All that the child needs before its exec. It borrows the parent's memory until then, and so must
// not allocate.
struct Birth {
  std::vector<char*> arguments;
  std::vector<char*> variables;
  std::array<int, 3> streams{};
  bool has_own_group = false;
  int kill_signal = 0;
  pid_t parent = ::getpid();
  sigset_t signal_mask{};
  volatile int error = 0;  // set by the child
};

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

[[noreturn]] void become_program(Birth& birth) {
  // The parent's handlers would act on the parent's memory.
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN || signal == birth.kill_signal) ::signal(signal, SIG_DFL);
  }
  if (birth.has_own_group) ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, birth.kill_signal);
  if (::getppid() != birth.parent) ::_exit(1);
  for (int stream = 0; stream < 3; ++stream) ::dup2(birth.streams[stream], stream);
  ::pthread_sigmask(SIG_SETMASK, &birth.signal_mask, nullptr);
  ::execvpe(birth.arguments[0], birth.arguments.data(), birth.variables.data());
  birth.error = errno;
  ::_exit(1);
}

// posix_spawn() cannot tie a child to its parent's life. And fork() would copy the page tables of a
// large process, which preprocessing would do for each function of C.
[[gnu::noinline]] pid_t start_program(Birth& birth) {
  const pid_t pid = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) become_program(birth);
  return pid;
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

OpenFile own_file(std::FILE* file, const std::string& name) {
  if (file != nullptr) return {file, std::fclose};
  throw std::system_error(errno, std::generic_category(), "cannot open " + name);
}

Child::Child(const Command& command, Streams streams, Group group)
    : kill_signal_(command.kill_signal) {
  std::vector<std::string> words = command.words;
  std::vector<std::string> variables;
  for (const auto& [name, value] : command.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  Birth birth{
      .arguments = null_terminated(words),
      .variables = null_terminated(variables),
      .streams = {::fileno(streams.input), ::fileno(streams.output), ::fileno(streams.errors)},
      .has_own_group = group == Group::own,
      .kill_signal = kill_signal_};

  sigset_t all{};
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &birth.signal_mask);
  pid_ = start_program(birth);
  const int error = pid_ < 0 ? errno : birth.error;
  ::pthread_sigmask(SIG_SETMASK, &birth.signal_mask, nullptr);
  if (pid_ < 0) throw std::system_error(error, std::generic_category(), "cannot start a process");
  if (error == 0) return;
  reap(0);
  throw InputError("cannot start {}: {}", words.front(), std::strerror(error));
}

Child::~Child() {
  send(kill_signal_);
  reap(0);
}

void Child::send(int signal) const {
  if (!status_) ::kill(pid_, signal);
}

std::optional<int> Child::poll() {
  if (reap(WNOHANG)) return status_;
  throw std::system_error(errno, std::generic_category(), "cannot wait for a process");
}

int Child::wait() {
  reap(0);
  return *poll();
}

bool Child::reap(int options) {
  if (status_) return true;
  int raw = 0;
  pid_t ended = 0;
  do {
    ended = ::waitpid(pid_, &raw, options);
  } while (ended < 0 && errno == EINTR);
  if (ended > 0) status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : kKilledBySignal + WTERMSIG(raw);
  return ended >= 0;
}

}  // namespace magnet
