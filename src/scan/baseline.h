#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "scan/findings.h"

namespace magnet::scan {

// The clones that a team has accepted. It lists their sides by content and by name, and never by
// line, so that moving, reformatting or editing one does not make it new, but one more copy is.
class Baseline {
 public:
  explicit Baseline(const std::vector<ClonePair>& pairs);

  // Throws InputError.
  static Baseline read(const std::filesystem::path& file);
  // Throws InputError if writing one there would destroy something else.
  static void check_place(const std::filesystem::path& file);

  // JSON with a side on each line, in an order that suits version control.
  std::string to_text() const;

  // Returns how many it has removed.
  size_t remove_known(std::vector<ClonePair>& pairs) const;

  struct Side {
    std::string file, name;
    std::string exact, shape;  // hashes
    std::string group;         // the same for those that pairs connect
    bool is_block = false;
  };

 private:
  Baseline() = default;

  std::vector<Side> sides_;  // by file and line
};

}  // namespace magnet::scan
