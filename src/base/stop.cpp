#include "base/stop.h"

#include <array>
#include <atomic>
#include <csignal>
#include <string>
#include <utility>

#include "base/stop_request.h"

namespace magnet {
namespace {

constinit std::atomic<int> caught = 0;
static_assert(std::atomic<int>::is_always_lock_free, "a signal handler writes it");

thread_local const std::function<int()>* current_vote = nullptr;
thread_local const std::atomic<bool>* stop_requested = nullptr;

std::string name_of(int signal) {
  if (signal == SIGUSR1) return "SIGUSR1";
  if (signal == SIGUSR2) return "SIGUSR2";
  return signal == SIGTERM ? "SIGTERM" : "SIGINT";
}

constexpr std::array kStopSignals = {SIGUSR1, SIGUSR2, SIGTERM, SIGINT};

void mask_stop_signals(int how) {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : kStopSignals) ::sigaddset(&signals, signal);
  ::pthread_sigmask(how, &signals, nullptr);
}

}  // namespace

void hold_stop_signals() {
  mask_stop_signals(SIG_BLOCK);
}

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { caught = signal; };
  action.sa_flags = SA_RESTART;
  for (const int signal : kStopSignals) ::sigaction(signal, &action, nullptr);
  mask_stop_signals(SIG_UNBLOCK);
}

int stop_signal() {
  return stop_requested != nullptr && *stop_requested ? SIGINT : caught.load();
}

StopRequest::StopRequest(const std::atomic<bool>& flag)
    : outer_(std::exchange(stop_requested, &flag)) {}

StopRequest::~StopRequest() {
  stop_requested = outer_;
}

Stopped::Stopped(int signal) : std::runtime_error("stopped by " + name_of(signal)) {}

StopScope::StopScope(std::function<int()> vote)
    : vote_(std::move(vote)), outer_(std::exchange(current_vote, &vote_)) {}

StopScope::~StopScope() {
  current_vote = outer_;
}

void stop_if_signalled() {
  if (stop_signal() != 0) stop_if_any_rank_signalled();
}

void stop_if_any_rank_signalled() {
  // The vote is itself a collective, which must not start with another.
  const auto* vote = std::exchange(current_vote, nullptr);
  if (vote == nullptr) return;
  if (const int signal = (*vote)()) throw Stopped(signal);
  current_vote = vote;
}

}  // namespace magnet
