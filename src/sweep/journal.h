#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "sweep/history.h"
#include "sweep/plan.h"

namespace magnet::sweep {

// What has happened in a sweep: one small file for each start, score and failure. Only the holder
// of a trial's claim writes its files, and none is ever changed, so readers need no lock.
//
// The files share one folder for the sake of NFS: a client that adds a file to a folder drops its
// cached listing, so a worker that has just recorded a score sees all scores before it.
class Journal {
 public:
  Journal(std::filesystem::path folder, const Plan& plan);

  // One listing of the folder; a score's file is opened only the first time.
  History read();

  // Whether it has a score or a failure.
  bool has_ended(Job job) const;

  // The trial of `history` that failed last, if any has.
  std::optional<size_t> last_failed(const History& history) const;

  void record_start(Job job) const;
  void record_score(Job job, const Score& score) const;
  void record_failure(Job job, const std::string& reason) const;

  // Makes the failed trials due again.
  void forget_failures();

 private:
  std::filesystem::path file(Job job, std::string_view kind) const;
  const Score& score(Job job);

  std::filesystem::path folder_;
  size_t trials_;
  size_t rungs_;
  std::map<Job, Score> scores_;
};

}  // namespace magnet::sweep
