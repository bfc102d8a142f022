#pragma once

#include <string>
#include <vector>

#include "doctor/diagnosis.h"

namespace magnet::doctor {

// Such as "0-3,8".
std::string format_cores(const std::vector<int>& cores);

// The versions, and a table of the ranks.
std::string placement_text(const JobFacts& job);
// The all-reduce, the findings and the verdict.
std::string verdict_text(const JobFacts& job, const std::vector<Finding>& findings);

// Both, as one JSON object.
std::string report_json(const JobFacts& job, const std::vector<Finding>& findings);

}  // namespace magnet::doctor
