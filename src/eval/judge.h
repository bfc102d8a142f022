#pragma once

#include <map>
#include <optional>
#include <string>

#include "eval/baselines.h"
#include "eval/report.h"
#include "eval/scoring.h"

namespace magnet {

// Either may be empty, for none.
struct SplitRoles {
  std::string training;  // gives the twins, and TF-IDF its weights
  std::string tuning;    // chooses every threshold but the one that Judge::report is given
};

// Reports on one model over the splits of one data set. All its methods are collectives.
class Judge {
 public:
  Judge(const Model& model, const Packer& packer, const Runtime& runtime, ScoringOptions scoring,
        AnalysisOptions analysis, SplitRoles roles);

  // Leaves the speed of scoring out of the log.
  void keep_quiet() { quiet_ = true; }

  // Of judged_pairs().
  const ScoredPairs& scores(const std::string& split);
  // Of the split's members, and the fragments of its pairs.
  const Embeddings& embeddings(const std::string& split);
  Report report(const std::string& split, double threshold);

 private:
  using Json = nlohmann::ordered_json;

  Json at_clone_share(const std::string& split, double model_threshold);
  Json baselines(const std::string& split);
  Json retrieval(const std::string& split);

  const Model& model_;
  const Packer& packer_;
  const Runtime& runtime_;
  ScoringOptions scoring_;
  AnalysisOptions analysis_;
  SplitRoles roles_;
  bool quiet_ = false;
  std::map<std::string, ScoredPairs> scores_;
  std::map<std::string, Embeddings> embeddings_;
  std::optional<TfIdf> tf_idf_;
};

}  // namespace magnet
