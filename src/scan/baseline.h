#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scan/findings.h"

namespace magnet::scan {

// The clones that a team has accepted. It lists their sides by content and by name, and never by
// line, so that moving, reformatting or editing one does not make it new, but one more copy is.
class Baseline {
 public:
  explicit Baseline(const std::vector<ClonePair>& pairs);

  // For a scan with a model. Its verdict on two functions can turn with the rest of the tree, and
  // with the processor's rounding, so a pair must also have a new or changed side to be new.
  void add_all_functions(const std::vector<Copies>& sets);
  bool was_made_with_model() const { return functions_.has_value(); }

  // Throws InputError.
  static Baseline read(const std::filesystem::path& file);
  // Throws InputError if writing one there would destroy something else.
  static void check_place(const std::filesystem::path& file);

  // JSON with a side on each line, in an order that suits version control.
  std::string to_text() const;

  // Returns how many it has removed.
  size_t remove_known(std::vector<ClonePair>& pairs, const std::vector<Copies>& sets) const;

  struct Side {
    std::string file, name;
    std::string exact, shape;  // hashes
    std::string group;         // the same for those that pairs connect
    bool is_block = false;
  };

 private:
  Baseline() = default;

  std::vector<Side> sides_;                                 // by file and line
  std::optional<std::map<std::string, size_t>> functions_;  // how many have each short hash
};

}  // namespace magnet::scan
