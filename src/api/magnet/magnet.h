#pragma once

// magnet as a library. Faults are std::runtime_error, with a message for the user.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace magnet::api {

std::string version();

// This process's part in a job: alone, or one rank under mpirun or srun. A program makes one, and
// must not start MPI itself. Every rank makes the same calls in the same order.
class Job {
 public:
  Job();
  ~Job();

  int rank() const;
  int size() const;

  // The last call of a job that succeeded. If a rank exits without it, the launcher ends them all.
  void finish();

  struct State;
  State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

struct ScoredPair {
  std::string a, b;    // the fragments' ids
  bool clone = false;  // by its label
  std::string type;    // of a clone, from T1 to T4; otherwise empty
  double score = 0;
};

// A run between two steps, as a hook sees it.
class Training {
 public:
  virtual ~Training() = default;

  // How many have been taken.
  virtual int64_t step() const = 0;
  // With the current weights. The ranks share the work, and each gets all scores.
  virtual std::vector<ScoredPair> score(const std::string& split) const = 0;
  // Ends training as if its budget were spent. All ranks must decide alike.
  virtual void stop() = 0;
};

// Runs on every rank after each step whose number `every_steps` divides.
struct EvaluationHook {
  int64_t every_steps = 1;
  std::function<void(Training&)> run;
};

// As `magnet train CONFIG key=value...`, which also resumes. Signals are left to the program.
void train(Job& job, const std::filesystem::path& config, const std::vector<std::string>& settings,
           const std::vector<EvaluationHook>& hooks = {});

struct Comparison {
  double score = 0;
  bool clone = false;
  std::string type;  // that they have if they are clones
  std::vector<std::string> warnings;
};

// A trained model. It must not outlive its job.
class Detector {
 public:
  // `model` is a model file or a run folder.
  Detector(Job& job, const std::filesystem::path& model);
  ~Detector();

  // A higher score is a clone.
  double threshold() const;

  // Of two functions or whole files, given as code. `language` is java, c, cpp or python. Each rank
  // may compare other pairs.
  Comparison compare(const std::string& a, const std::string& b,
                     const std::string& language = "java") const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace magnet::api
