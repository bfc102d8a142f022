#pragma once

#include <cstdint>
#include <vector>

namespace magnet {

using Sentence = std::vector<int32_t>;

// Skip-gram with negative sampling (Mikolov et al.), on one thread so that every rank gets the same
// result. `vectors` is [words, width]. The rows of words that occur are replaced by their vectors,
// centred and scaled to the standard deviation `deviation`; the other rows stay.
void train_word2vec(const std::vector<Sentence>& sentences, int64_t width, double deviation,
                    uint64_t seed, std::vector<float>& vectors);

}  // namespace magnet
