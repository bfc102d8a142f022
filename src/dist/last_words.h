#pragma once

#include "dist/end_job.h"

namespace magnet {

// While it lives, end_job() calls the handler before it exits. It is given a few seconds at most,
// on a thread that is not the main one. A process has one at a time.
class LastWords {
 public:
  explicit LastWords(FaultHandler handler);
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords();
};

}  // namespace magnet
