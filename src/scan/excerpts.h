#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "scan/scan.h"

namespace magnet::scan {

// The code of findings, as their files now have it. Each file is read once.
class Excerpts {
 public:
  explicit Excerpts(const Result& result) : result_(result) {}

  // Valid UTF-8, from the piece's first line on. Fewer if the file has since shrunk or gone.
  std::span<const std::string> lines_of(const Piece& piece);

 private:
  const Result& result_;
  std::map<const SourceFile*, std::vector<std::string>> files_;
};

}  // namespace magnet::scan
