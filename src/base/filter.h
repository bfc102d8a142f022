#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace magnet {

// A temporary file that is in no folder, so that nothing is left however this process ends.
class NamelessFile {
 public:
  explicit NamelessFile(std::string_view content);

  std::FILE* get() const { return file_.get(); }
  // By which a program that run_filter starts can open it.
  std::string path() const;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

struct FilterLimits {
  // Of processor time, or of sleep. Time in which the job is suspended counts as neither.
  double seconds;
  size_t memory_bytes;
  size_t output_bytes;
};

struct FilterResult {
  int status = 0;  // as a shell reports it
  std::string output;
  std::string errors;
  std::string passed_limit;  // such as "more than 5 s", if the program was killed for that
};

// Runs a program on `input` to its end, with no shell. Throws InputError if it cannot be started.
// For any thread.
FilterResult run_filter(const std::vector<std::string>& words, std::string_view input,
                        const FilterLimits& limits);

}  // namespace magnet
