#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace magnet {

// A line of CSV (RFC 4180) from an array of cells. Null is an empty cell, and a list of words is
// one. Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string csv_line(const nlohmann::ordered_json& cells);

}  // namespace magnet
