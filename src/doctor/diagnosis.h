#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "doctor/facts.h"

namespace magnet::doctor {

enum class Severity : uint8_t {
  warning,  // the job runs, but wastes what it was given
  error,    // the job cannot run
};

struct Finding {
  Severity severity;
  std::string name;  // stable, for scripts
  std::string problem;
  std::string remedy;
};

// Errors first. A fault that several hosts share is one finding.
std::vector<Finding> diagnose(const JobFacts& job);

bool can_run(const std::vector<Finding>& findings);

// Whether training would take the GPUs.
bool uses_gpus(const JobFacts& job);

}  // namespace magnet::doctor
