#pragma once

#include <cstdint>

#include "base/schema.h"

namespace magnet {

struct ScoringOptions {
  int64_t batch_nodes = 0;   // zero picks a size that suits the device
  int64_t memory_mb = 4096;  // for the encodings that a rank keeps

  void declare(Schema& schema) {
    schema.integer("eval.batch_nodes", batch_nodes, 0, 1 << 24);
    schema.integer("eval.memory_mb", memory_mb, 1);
  }
};

inline constexpr int64_t kMostReranked = 4096;

// What is reported beside the counts.
struct AnalysisOptions {
  bool brief = false;        // nothing
  double clone_share = 0;    // at which precision and F1 are given too; zero for none
  int64_t queries = 20'000;  // at most, for MAP@R
  int64_t rerank = 0;        // how many of a query's nearest the whole model then orders

  void declare(Schema& schema) {
    schema.flag("eval.brief", brief);
    schema.real("eval.clone_share", clone_share, kShareBelowOne);
    schema.integer("eval.queries", queries, 1);
    schema.integer("eval.rerank", rerank, 0, kMostReranked);
  }
};

}  // namespace magnet
