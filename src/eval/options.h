#pragma once

#include <cstdint>

#include "base/schema.h"

namespace magnet {

struct ScoringOptions {
  int64_t batch_nodes = 0;   // zero picks a size that suits the device
  int64_t memory_mb = 4096;  // for the encodings that a rank keeps

  void declare(Schema& schema) {
    schema.integer("eval.batch_nodes", batch_nodes, 0, 1 << 24).may_change(Change::in_sweep);
    schema.integer("eval.memory_mb", memory_mb, 1).may_change(Change::in_sweep);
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
    schema.flag("eval.brief", brief).may_change(Change::on_resume);
    schema.real("eval.clone_share", clone_share, kShareBelowOne).may_change(Change::on_resume);
    schema.integer("eval.queries", queries, 1).may_change(Change::on_resume);
    schema.integer("eval.rerank", rerank, 0, kMostReranked).may_change(Change::on_resume);
  }
};

}  // namespace magnet
