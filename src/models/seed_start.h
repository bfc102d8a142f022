#pragma once

// First weights that SEED can take from the training split.

#include <string>

#include "models/seed.h"
#include "models/seed_siamese.h"

namespace magnet {

void start_from_word2vec(Model& model, const Packer& packer, const std::string& split,
                         double deviation, uint64_t seed);

// Makes each gate of the readout open for a few nodes only, so that the sums count kinds of
// neighbourhood, and has the output layer whiten them. Throws InputError if the split has no
// clones.
void start_whitened(Seed& model, const Packer& packer, const std::string& split,
                    const Placement& placement);

// Fits the whitening to the split's classes. Throws InputError if none has two members.
void start_whitened(SiameseSeed& model, const Packer& packer, const std::string& split,
                    const Placement& placement);

}  // namespace magnet
