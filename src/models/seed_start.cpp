#include "models/seed_start.h"

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/progress.h"
#include "models/feeder.h"
#include "models/inputs/word2vec.h"
#include "models/whitening.h"

namespace magnet {
namespace {

// Enough for what matters, and quick on any data set.
constexpr size_t kMostSentences = 8192;
constexpr uint64_t kMostWhitenedPairs = 8192;
constexpr size_t kPairsSummedAtOnce = 8;
constexpr size_t kMostWhitenedFragments = 2048;
constexpr size_t kFragmentsPooledAtOnce = 16;

// Chosen on held-out problems among POJ-104's first fifteen.
constexpr double kGateSteepness = 6;
constexpr double kGateBias = -5;
constexpr double kMessageGain = 3;

// A fragment's sentence is its nodes in the order of the code, each followed by its tokens.
std::vector<Sentence> sentences_of(const Packer& packer, const std::string& split) {
  const std::vector<uint32_t> fragments = packer.data().fragments_of(split);
  std::vector<Sentence> sentences(std::min(fragments.size(), kMostSentences));
  for (size_t i = 0; i < sentences.size(); ++i) {
    const uint32_t fragment = fragments[i * fragments.size() / sentences.size()];
    const PackedGraphs packed = packer.pack_graphs(std::span(&fragment, 1));
    sentences[i] = (packer.options().featuriser ? packed.interior.nodes : packed.features).columns;
  }
  return sentences;
}

// Evenly from all of the split, which may be sorted by class.
std::vector<Pair> spread_clones(const Dataset& data, const std::string& split) {
  const uint64_t all = data.split(split).clones;
  std::vector<Pair> clones;
  uint64_t seen = 0;
  data.for_each_pair(split, [&](const Pair& pair) {
    if (pair.clone && seen++ * kMostWhitenedPairs >= clones.size() * all) clones.push_back(pair);
  });
  return clones;
}

// Equally many members of each class, or two each of some classes if there are very many.
std::vector<std::vector<uint32_t>> sampled_classes(const Dataset& data, const std::string& split) {
  std::map<std::string_view, std::vector<uint32_t>> all;
  for (const uint32_t fragment : data.members_of(split))
    all[data.fragment_class(fragment)].push_back(fragment);
  std::erase_if(all, [](const auto& one) { return one.first.empty() || one.second.size() < 2; });
  std::vector<std::vector<uint32_t>> classes;
  size_t seen = 0;
  for (auto& [name, members] : all) {
    if (seen++ * (kMostWhitenedFragments / 2) < classes.size() * all.size()) continue;
    members.resize(
        std::min(members.size(), std::max<size_t>(2, kMostWhitenedFragments / all.size())));
    classes.push_back(std::move(members));
  }
  return classes;
}

}  // namespace

void start_from_word2vec(Model& model, const Packer& packer, const std::string& split,
                         double deviation, uint64_t seed) {
  const at::Tensor table =
      model.parameters().views(model.parameters().flat()).at("embedding.weight");
  const at::Tensor random = table.to(at::kCPU, at::kFloat);
  const auto* const first = random.const_data_ptr<float>();
  std::vector<float> vectors(first, first + random.numel());
  train_word2vec(sentences_of(packer, split), table.size(1), deviation, seed, vectors);
  table.copy_(at::from_blob(vectors.data(), table.sizes()));
}

void start_whitened(Seed& model, const Packer& packer, const std::string& split,
                    const Placement& placement) {
  const std::vector<Pair> clones = spread_clones(packer.data(), split);
  if (clones.empty()) {
    throw InputError("model.readout_init=whitened learns from clones, and split {} has none",
                     split);
  }
  const at::NoGradGuard no_gradients;
  const NamedTensors weights = model.parameters().views(model.parameters().flat());
  weights.at("readout.gate.weight").mul_(kGateSteepness);
  weights.at("readout.gate.bias").add_(kGateBias);
  weights.at("message.ends.weight").mul_(kMessageGain);
  // Until it is trained, the match is noise that depends on the other graph.
  weights.at("gru.weight_ih").chunk(2, 1)[1].zero_();

  const Feeder feeder(packer, placement);
  std::vector<at::Tensor> firsts, seconds;
  Progress progress("whitening", clones.size());
  for (size_t first = 0; first < clones.size(); first += kPairsSummedAtOnce) {
    const auto pairs =
        std::span(clones).subspan(first, std::min(kPairsSummedAtOnce, clones.size() - first));
    const FragmentLayout layout = packer.lay_out(pairs);
    const at::Tensor states = model.encode(feeder.graphs(layout.fragments));
    const auto sides = model.gated_sums(states, feeder.pairs(pairs, layout)).chunk(2);
    firsts.push_back(sides[0]);
    seconds.push_back(sides[1]);
    progress.advance(pairs.size());
  }
  const at::Tensor map = whitening_map(at::cat(firsts), at::cat(seconds));
  weights.at("readout.output.weight").copy_(map / map.square().mean().sqrt());
  weights.at("readout.output.bias").zero_();
}

void start_whitened(SiameseSeed& model, const Packer& packer, const std::string& split,
                    const Placement& placement) {
  const std::vector<std::vector<uint32_t>> classes = sampled_classes(packer.data(), split);
  if (classes.empty()) {
    throw InputError(
        "with model.siamese, model.readout_init=whitened learns from classes of two or more "
        "fragments, and split {} has none",
        split);
  }
  const at::NoGradGuard no_gradients;
  model.parameters().views(model.parameters().flat()).at("message.ends.weight").mul_(kMessageGain);

  const Feeder feeder(packer, placement);
  std::vector<at::Tensor> peaks;
  Progress progress("whitening", classes.size());
  for (const std::span<const uint32_t> members : classes) {
    std::vector<at::Tensor> parts;
    for (size_t first = 0; first < members.size(); first += kFragmentsPooledAtOnce) {
      const size_t count = std::min(kFragmentsPooledAtOnce, members.size() - first);
      parts.push_back(model.peaks(feeder.graphs(members.subspan(first, count))));
    }
    peaks.push_back(at::cat(parts));
    progress.advance(1);
  }
  model.whiten(peaks);
}

}  // namespace magnet
