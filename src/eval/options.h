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

// What is reported beside the counts.
struct AnalysisOptions {
  bool brief = false;      // nothing
  double clone_share = 0;  // at which precision and F1 are given too; zero for none

  void declare(Schema& schema) {
    schema.flag("eval.brief", brief);
    schema.real("eval.clone_share", clone_share, kShareBelowOne);
  }
};

}  // namespace magnet
