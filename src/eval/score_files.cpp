#include "eval/score_files.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <ostream>

#include "base/csv.h"
#include "base/files.h"

namespace magnet {

double as_printed(float score) {
  const std::string text = fmt::to_string(score);
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

void write_details(const std::filesystem::path& path, const Dataset& data,
                   const ScoredPairs& scored, double threshold) {
  write_atomically(path, [&](std::ostream& file) {
    file << "a,b,label,type,score,verdict,class_a,class_b\n";
    for (size_t i = 0; i < scored.pairs.size(); ++i) {
      const auto& [a, b, clone, type] = scored.pairs[i];
      const float score = scored.scores[i];
      file << csv_line({data.fragment_id(a), data.fragment_id(b), clone ? 1 : 0,
                        type == CloneType::none ? "" : name_of(type), as_printed(score),
                        is_reported(score, threshold) ? 1 : 0, data.fragment_class(a),
                        data.fragment_class(b)});
    }
  });
}

}  // namespace magnet
