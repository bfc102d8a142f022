#pragma once

namespace magnet {

// Runs `magnet search` if the cache holds all that it takes, which spares the time to load
// LibTorch. Otherwise, and at any error, it returns false and has printed nothing.
bool answer_search_from_cache(int argc, char** argv);

}  // namespace magnet
