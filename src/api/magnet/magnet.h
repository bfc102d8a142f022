#pragma once

// magnet as a library. Faults are std::runtime_error, with a message for the user.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace magnet::api {

std::string version();

// A fault in what the caller supplied: a file, a setting or some code.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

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

// Where a model runs. The values are those of the commands' options of the same names.
struct DeviceOptions {
  std::string device = "auto";     // cpu, cuda, or auto for a GPU if there is one
  std::string precision = "auto";  // fp32, bf16, fp64, or auto to follow the model's validation
  int threads = 0;                 // of the whole process; zero shares out the cores
};

struct BatchOptions {
  std::string language = "java";  // or c, cpp or python
  // Code that cannot be read then gets NaN and a warning, in place of a BadInput for the batch.
  bool skip_unreadable = false;
  // Runs on the calling thread after each portion of the work, with the share that is done. It may
  // throw to end the call, if it does so on all ranks; the detector stays fit for use.
  std::function<void(double)> progress = {};
};

// Row after row, with no gaps.
struct Matrix {
  size_t rows = 0;
  size_t columns = 0;
  std::vector<float> values;
};

// A trained model. It must not outlive its job, and takes one call at a time.
class Detector {
 public:
  // `model` is a model file or a run folder, or empty for the model that ships.
  Detector(Job& job, const std::filesystem::path& model);
  Detector(Job& job, const std::filesystem::path& model, const DeviceOptions& options);
  ~Detector();

  // A higher score is a clone.
  double threshold() const;
  // Zero for a model that has no embedding.
  size_t embedding_width() const;
  // "cpu", or such as "cuda:0".
  std::string device() const;

  // A row of length one for each source, which is the code of a function or of a whole file. The
  // ranks share the work, and each gets all rows.
  Matrix embed(const std::vector<std::string>& sources, const BatchOptions& options = {}) const;

  // A score from -1 to 1 for each pair of sources, shared out in the same way. Code that recurs is
  // read once.
  std::vector<float> score(const std::vector<std::pair<std::string, std::string>>& pairs,
                           const BatchOptions& options = {}) const;

  // Of two functions or whole files, given as code. `language` is java, c, cpp or python. Each rank
  // may compare other pairs.
  Comparison compare(const std::string& a, const std::string& b,
                     const std::string& language = "java") const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace magnet::api
