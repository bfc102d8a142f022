#include "models/inputs/word2vec.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "base/random.h"

namespace magnet {
namespace {

// The usual settings of word2vec. A vocabulary of opcodes is learnt long before the examples end.
constexpr int64_t kWindow = 5;
constexpr int kNegatives = 5;
constexpr double kNoisePower = 0.75;
constexpr float kFirstRate = 0.025F;
constexpr int64_t kExamplesForEachWord = 20;
constexpr int64_t kMostExamples = 2'000'000;

void add_scaled(std::span<float> to, std::span<const float> from, float factor) {
  for (size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
}

}  // namespace

void train_word2vec(const std::vector<Sentence>& sentences, int64_t width, double deviation,
                    uint64_t seed, std::vector<float>& vectors) {
  const auto row = [width](std::vector<float>& table, size_t word) {
    return std::span(table).subspan(word * width, width);
  };
  std::vector<double> counts(vectors.size() / width);
  std::vector<int64_t> ends;
  for (const Sentence& sentence : sentences) {
    for (const int32_t word : sentence) ++counts[word];
    ends.push_back((ends.empty() ? 0 : ends.back()) + std::ssize(sentence));
  }
  if (ends.empty() || ends.back() == 0) return;
  std::vector<double> noise(counts.size());
  std::transform_inclusive_scan(counts.begin(), counts.end(), noise.begin(), std::plus(),
                                [](double count) { return std::pow(count, kNoisePower); });

  Random random(seed);
  std::vector<float> inputs(vectors.size()), outputs(vectors.size()), change(width);
  for (float& value : inputs) value = static_cast<float>((random.fraction() - 0.5) / width);
  const int64_t examples = std::min(kExamplesForEachWord * ends.back(), kMostExamples);
  for (int64_t example = 0; example < examples; ++example) {
    const auto position = static_cast<int64_t>(random.below(ends.back()));
    const auto end = std::ranges::upper_bound(ends, position);
    const Sentence& sentence = sentences[end - ends.begin()];
    const int64_t centre = position - (*end - std::ssize(sentence));
    const int64_t distance = 1 + static_cast<int64_t>(random.below(1 + random.below(kWindow)));
    const int64_t other = centre + (random.below(2) == 0 ? distance : -distance);
    if (other < 0 || other >= std::ssize(sentence)) continue;

    const float rate = kFirstRate * static_cast<float>(examples - example) / examples;
    const std::span<float> input = row(inputs, sentence[centre]);
    std::ranges::fill(change, 0);
    for (int draw = 0; draw <= kNegatives; ++draw) {
      const size_t word =
          draw == 0
              ? sentence[other]
              : std::ranges::upper_bound(noise, random.fraction() * noise.back()) - noise.begin();
      const std::span<float> output = row(outputs, std::min(word, noise.size() - 1));
      const float logit = std::transform_reduce(input.begin(), input.end(), output.begin(), 0.F);
      const float step = rate * ((draw == 0 ? 1.F : 0.F) - 1 / (1 + std::exp(-logit)));
      add_scaled(change, output, step);
      add_scaled(output, input, step);
    }
    add_scaled(input, change, 1);
  }

  // Negative sampling pushes all vectors one way, which would make every node look alike.
  std::vector<size_t> seen;
  for (size_t word = 0; word < counts.size(); ++word) {
    if (counts[word] > 0) seen.push_back(word);
  }
  std::vector<float> mean(width);
  for (const size_t word : seen) add_scaled(mean, row(inputs, word), counts[word] / ends.back());
  for (const size_t word : seen) {
    const std::span<float> input = row(inputs, word);
    add_scaled(input, mean, -1);
    const double squares = std::transform_reduce(input.begin(), input.end(), input.begin(), 0.0);
    if (squares == 0) continue;
    std::ranges::fill(row(vectors, word), 0);
    add_scaled(row(vectors, word), input, deviation * std::sqrt(width / squares));
  }
}

}  // namespace magnet
