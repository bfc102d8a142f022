#pragma once

#include "models/inputs/options.h"

namespace magnet::general {

struct FeatureOptions {
  std::vector<View> flows;
  int64_t buckets = 1 << 13;
  int64_t lexical_width = 768;
  double token_dropout = 0.1;  // hides a token from all three parts
  double bag_dropout = 0.3;    // hides more from the bag alone
  double rename_share = 0.3;   // of the instances, which lose the names of all their variables
};

// A fragment's row has its terms: each word in each of its roles, and small pieces of its joint
// graph. Its interior is that graph.
std::unique_ptr<Featuriser> make_featuriser(const Dataset& data, const StringRows& rows,
                                            FeatureOptions options);

}  // namespace magnet::general
