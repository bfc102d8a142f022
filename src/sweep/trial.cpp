#include "sweep/trial.h"

#include <fmt/format.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/files.h"
#include "base/stop.h"
#include "train/run_folder.h"

namespace magnet::sweep {
namespace {

namespace fs = std::filesystem;

constexpr const char* kConfigName = "trial.yaml";
constexpr const char* kLogName = "train.log";
constexpr double kSecondsBetweenInterrupts = 5;
constexpr size_t kLongestReason = 400;

// A signal that comes while the trainer starts finds no handler yet.
bool was_interrupted(int status) {
  const int signal = status - kKilledBySignal;
  return status == Stopped::kExitStatus || signal == SIGUSR1 || signal == SIGUSR2 ||
         signal == SIGTERM || signal == SIGINT;
}

std::optional<Score> read_best_validation(const fs::path& run, double seconds) {
  std::optional<Score> best;
  std::ifstream rows(run / kValidationFileName);
  for (std::string line; std::getline(rows, line);) {
    auto row = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!row.is_object() || row["best"] != true) continue;
    // JSON has null for a number that is not finite.
    const auto figure = row[row.value("metric", "f1")];
    const bool is_finite = figure.is_number() && row["loss"].is_number();
    best =
        is_finite ? std::optional(Score{figure, row["loss"], row["step"], seconds}) : std::nullopt;
  }
  return best;
}

}  // namespace

Training::Training(const Plan& plan, const SweepFolder& folder, Job job, Command slot)
    : run_(fs::absolute(folder.path() / run_name(job.trial))),
      command_(std::move(slot)),
      run_lease_(std::in_place, run_ / kLeaseName) {
  // The settings travel in a file, where no launcher can take them for its own arguments.
  TrainConfig config(plan.inherited_settings(plan.candidate_of(job.trial), job.rung));
  config.seed = plan.seed_of(job.trial);
  config.data = fs::absolute(config.data);
  for (std::string& mixed : config.mix.data) mixed = fs::absolute(mixed);
  config.out = run_;
  fs::create_directories(run_);
  write_atomically(run_ / kConfigName, config.schema.to_yaml());
  command_.words.insert(command_.words.end(), {"train", run_ / kConfigName});
}

void Training::start() {
  run_lease_.reset();
  if (fs::exists(run_ / kLogName)) earlier_log_bytes_ = fs::file_size(run_ / kLogName);
  time_.restart();
  const OpenFile nothing = own_file(std::fopen("/dev/null", "re"), "/dev/null");
  const OpenFile log = own_file(std::fopen((run_ / kLogName).c_str(), "ae"), run_ / kLogName);
  process_.emplace(command_, Child::Streams{nothing.get(), log.get(), log.get()},
                   Child::Group::own);
}

void Training::interrupt() {
  if (since_interrupt_ && since_interrupt_->seconds() < kSecondsBetweenInterrupts) return;
  since_interrupt_.emplace();
  // Launchers pass USR2 on to their ranks, whereas TERM makes them kill.
  if (process_) process_->send(SIGUSR2);
}

std::optional<Outcome> Training::poll() {
  if (!process_) {
    if (since_interrupt_) return Interruption();
    if (run_lease_->try_acquire()) start();
    return std::nullopt;
  }
  const std::optional<int> status = process_->poll();
  if (!status) return std::nullopt;
  if (was_interrupted(*status)) return Interruption();
  if (*status == 0) {
    if (const auto score = read_best_validation(run_, time_.seconds())) return *score;
    return Failure{fmt::format("it left no finite score in {}", kValidationFileName)};
  }
  std::ifstream log(run_ / kLogName);
  log.seekg(static_cast<std::streamoff>(earlier_log_bytes_));
  std::ostringstream output;
  output << log.rdbuf();
  return Failure{explain_failure(*status, output.str())};
}

std::string explain_failure(int status, const std::string& output) {
  constexpr std::string_view kErrorMark = "magnet: ";
  std::string last_words;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    // The first error is the cause; other ranks and the launcher only follow it.
    if (line.starts_with(kErrorMark)) return line.substr(kErrorMark.size(), kLongestReason);
    if (line.find_first_not_of("- \t\r") != std::string::npos) last_words = line;
  }
  if (const int signal = status - kKilledBySignal; signal > 0 && signal < NSIG) {
    return fmt::format("ended by signal {} ({}){}", signal, ::strsignal(signal),
                       signal == SIGKILL ? ", perhaps for want of memory" : "");
  }
  return fmt::format("exit status {}{}{}", status, last_words.empty() ? "" : ": ",
                     last_words.substr(0, kLongestReason));
}

}  // namespace magnet::sweep
