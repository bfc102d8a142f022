#include <ATen/ATen.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/random.h"
#include "data/preprocess.h"
#include "eval/analysis.h"
#include "eval/baselines.h"
#include "eval/embeddings.h"
#include "eval/paired_test.h"
#include "eval/resampling.h"
#include "support/temporary_folder.h"

namespace magnet {
namespace {

ScoredPairs ranked(std::initializer_list<std::pair<float, bool>> entries) {
  ScoredPairs scored;
  for (const auto& [score, clone] : entries) {
    scored.pairs.push_back({.clone = clone});
    scored.scores.push_back(score);
  }
  return scored;
}

TEST(Metrics, F1IsThatOfTheCloneClass) {
  ScoredPairs scored{{{0, 0, true, CloneType::t1}, {0, 0, true, CloneType::t4}}, {0.9F, 0.5F}};
  for (const float score : {0.8F, 0.7F, 0.6F, 0.1F, 0.1F}) {
    scored.pairs.emplace_back();
    scored.scores.push_back(score);
  }
  const Metrics metrics = measure(scored, 0.5);
  EXPECT_DOUBLE_EQ(metrics.recall(), 0.5);
  EXPECT_DOUBLE_EQ(metrics.precision(), 0.25);
  EXPECT_DOUBLE_EQ(metrics.f1(), 1.0 / 3);
  EXPECT_EQ(metrics.tn, 2);
  EXPECT_EQ(metrics.by_type.front().found, 1);
  EXPECT_EQ(metrics.by_type.back().pairs, 1);
  EXPECT_EQ(metrics.by_type.back().found, 0);
}

TEST(Metrics, NoThresholdBeatsTheChosenOneEvenWithTies) {
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    ScoredPairs scored;
    for (uint64_t left = 1 + random.below(20); left > 0; --left) {
      scored.pairs.push_back({.clone = random.below(2) == 1});
      scored.scores.push_back(static_cast<float>(random.below(6)) / 5);
    }
    const double chosen = measure(scored, best_threshold(scored)).f1();
    for (int step = 0; step < 6; ++step) EXPECT_GE(chosen, measure(scored, step * 0.2 - 0.1).f1());
  }
}

TEST(Metrics, AveragePrecisionCountsEqualScoresTogether) {
  EXPECT_DOUBLE_EQ(average_precision(ranked({{3, true}, {2, false}, {1, true}})), (1 + 2. / 3) / 2);
  EXPECT_DOUBLE_EQ(average_precision(ranked({{1, true}, {1, false}, {1, false}, {1, false}})),
                   0.25);
}

TEST(Metrics, AShareOfClonesActsLikeRepeatingTheOtherPairs) {
  Random random(5);
  ScoredPairs even, rare;
  for (int i = 0; i < 400; ++i) {
    const Pair pair{.clone = i % 2 == 0};
    const auto score =
        static_cast<float>(random.fraction() + random.fraction() + (pair.clone ? 0.6 : 0));
    even.pairs.push_back(pair);
    even.scores.push_back(score);
    rare.pairs.insert(rare.pairs.end(), pair.clone ? 1 : 9, pair);
    rare.scores.resize(rare.pairs.size(), score);
  }
  const double threshold = best_threshold(even, 0.1);
  EXPECT_GT(threshold, best_threshold(even));
  EXPECT_EQ(threshold, best_threshold(rare));
  EXPECT_NEAR(measure(even, threshold).confusion().at_clone_share(0.1).f1(),
              measure(rare, threshold).f1(), 1e-12);
}

TEST(Resampling, IntervalsCoverTheTruthWhenErrorsBelongToFragments) {
  // All pairs among 60 clones, of which a tenth are never recognised: the true recall is 0.81.
  Random random(1);
  int covered = 0;
  for (int trial = 0; trial < 60; ++trial) {
    std::vector<bool> known(60);
    for (auto&& one : known) one = random.fraction() >= 0.1;
    ScoredPairs scored;
    for (uint32_t a = 0; a < known.size(); ++a) {
      for (uint32_t b = 0; b < a; ++b) {
        scored.pairs.push_back({a, b, true});
        scored.scores.push_back(known[a] && known[b] ? 1 : 0);
      }
    }
    const auto [low, high] = interval(resample_fragments(scored, 0.5), &Confusion::recall);
    covered += low <= 0.81 && 0.81 <= high ? 1 : 0;
    EXPECT_LT(high - low, 0.4);
  }
  // Resampling the pairs would give about ±0.02, and cover one time in five.
  EXPECT_GE(covered, 52);
}

// Pairs that share no fragment, of which the first `clones` are clones. All are judged right.
Verdicts flawless(uint32_t clones, uint32_t others) {
  Verdicts verdicts{.scored = {}, .threshold = 0.5};
  for (uint32_t i = 0; i < clones + others; ++i) {
    verdicts.scored.pairs.push_back({2 * i, 2 * i + 1, i < clones});
    verdicts.scored.scores.push_back(i < clones ? 1 : 0);
  }
  return verdicts;
}

TEST(Resampling, AFlawlessResultHasClopperAndPearsonsInterval) {
  const auto found = intervals(flawless(20, 40).scored, 0.5);
  const double low = 0.83157;  // from the tables, for 20 of 20
  EXPECT_NEAR(found["recall"][0].get<double>(), low, 1e-5);
  EXPECT_NEAR(found["precision"][0].get<double>(), low, 1e-5);
  EXPECT_NEAR(found["f1"][0].get<double>(), 2 * low / (1 + low), 1e-5);
  EXPECT_EQ(found["f1"][1], 1);
  // At a tenth, an alarm weighs as much as 4.5 clones.
  EXPECT_NEAR(intervals(flawless(20, 40).scored, 0.5, 0.1)["precision"][0].get<double>(),
              low / (low + 4.5 * (1 - low)), 1e-4);
  EXPECT_NEAR(intervals(flawless(20, 40).scored, 2)["recall"][1].get<double>(), 1 - low, 1e-5);
}

TEST(Resampling, ManyPairsOfFewFragmentsProveNoMoreThanThoseFragments) {
  ScoredPairs all;
  for (uint32_t a = 0; a < 40; ++a) {
    for (uint32_t b = 0; b < a; ++b) all.pairs.push_back({a, b, true});
  }
  all.scores.resize(all.pairs.size(), 1);
  EXPECT_EQ(intervals(all, 0.5)["recall"], intervals(flawless(20, 0).scored, 0.5)["recall"]);
}

TEST(Resampling, IntervalsOfSmallGoodResultsCoverTheTruth) {
  Random random(2);
  int covered = 0;
  for (int trial = 0; trial < 200; ++trial) {
    ScoredPairs scored = flawless(20, 0).scored;
    for (float& score : scored.scores) score = random.fraction() < 0.95 ? 1 : 0;
    const auto ends = intervals(scored, 0.5)["recall"];
    covered += ends[0] <= 0.95 && ends[1] >= 0.95 ? 1 : 0;
  }
  // A third of the trials have no mistake, and resampling alone would miss in all of those.
  EXPECT_GE(covered, 190);
}

TEST(PairedTest, EqualVerdictsShowNoDifferenceAndDoNotRuleOneOut) {
  const Difference none = paired_difference(flawless(20, 20), flawless(20, 20));
  EXPECT_EQ(none.f1, 0);
  EXPECT_EQ(none.p, 1);
  EXPECT_NEAR(none.interval[0], -0.092, 1e-3);
  EXPECT_NEAR(none.interval[1], 0.092, 1e-3);
}

TEST(PairedTest, FindsAGainThatTheSeparateIntervalsHide) {
  Verdicts first = flawless(400, 400), other = first;
  std::fill_n(first.scored.scores.begin(), 120, 0);
  std::fill_n(other.scored.scores.begin(), 100, 0);
  EXPECT_LT(intervals(other.scored, 0.5)["f1"][0], intervals(first.scored, 0.5)["f1"][1]);
  const Difference gain = paired_difference(first, other);
  EXPECT_NEAR(gain.f1, 600. / 700 - 560. / 680, 1e-12);
  EXPECT_EQ(gain.gained, 20);
  EXPECT_EQ(gain.lost, 0);
  EXPECT_GT(gain.interval[0], 0);
  EXPECT_LT(gain.p, 0.01);
  EXPECT_EQ(paired_difference(other, first).p, gain.p);
}

TEST(PairedTest, SeldomTellsEquallyGoodDetectorsApartWhenErrorsBelongToFragments) {
  Random random(4);
  const auto detector = [&] {
    std::vector<bool> known(40);
    for (auto&& one : known) one = random.fraction() >= 0.1;
    Verdicts verdicts{.scored = {}, .threshold = 0.5};
    for (uint32_t a = 0; a < known.size(); ++a) {
      for (uint32_t b = 0; b < a; ++b) {
        verdicts.scored.pairs.push_back({a, b, true});
        verdicts.scored.scores.push_back(known[a] && known[b] ? 1 : 0);
      }
    }
    return verdicts;
  };
  int told_apart = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const Verdicts first = detector();
    told_apart += paired_difference(first, detector()).p < 0.05 ? 1 : 0;
  }
  // Ten are expected, with a deviation of three. A test over pairs would be fooled by most trials.
  EXPECT_LE(told_apart, 16);
}

TEST(PairedTest, HolmsCorrectionKeepsTheOrder) {
  std::vector<Difference> three = {{.p = 0.04}, {.p = 0.01}, {.p = 0.03}};
  correct_for_their_number(three);
  EXPECT_DOUBLE_EQ(three[1].p, 0.03);
  EXPECT_DOUBLE_EQ(three[2].p, 0.06);
  EXPECT_DOUBLE_EQ(three[0].p, 0.06);
}

class OnClasses : public testing::Test {
 protected:
  std::filesystem::path preprocessed() {
    for (const auto& [name, code] : {std::pair{"x/0", "int f() { return oneTwo + oneTwo; }"},
                                     {"x/1", "int f() { return oneTwo; }"},
                                     {"x/2", "int f() { return three; }"},
                                     {"y/3", "int  f() { return three; } // the same"},
                                     {"y/4", "void g() {}"},
                                     {"z/5", "long h() {}"}}) {
      const auto path = fmt::format("source/{}.java", name);
      std::filesystem::create_directories((folder.path() / path).parent_path());
      folder.write(path, code);
    }
    PreprocessOptions options{.source = folder.path() / "source", .out = folder.path() / "data"};
    options.splits.pair_files.emplace_back("train", folder.write("train.csv", "x/2,y/4,0\n"));
    options.splits.shares = {0, 0, 1};
    SoloCommunicator alone;
    preprocess(options, alone);
    return options.out;
  }

  TemporaryFolder folder;
  Dataset data{preprocessed()};
};

TEST_F(OnClasses, TokenOverlapCountsRepeatsAgainstTheLongerFragment) {
  // Of int, f, oneTwo, + and oneTwo.
  const ScoredPairs scored = score_by_token_overlap(data, {{0, 1}, {1, 0}, {2, 3}, {0, 4}});
  EXPECT_EQ(scored.scores, (std::vector<float>{0.6F, 0.6F, 1, 0}));
}

TEST_F(OnClasses, TfIdfWeighsSubTokensByTheirRarityInTheCorpus) {
  const double common = 1 + std::log(3. / 2);  // int, f and three
  const double rare = 1 + std::log(3. / 1);    // one and two
  const double expected = 2 * common * common /
                          std::sqrt((2 * common * common + 2 * rare * rare) * 3 * common * common);
  EXPECT_NEAR(TfIdf(data, {2, 4}).score({{1, 2}}).scores[0], expected, 1e-6);
}

TEST_F(OnClasses, MapAtRDividesByRAndPassesOverLoneFragments) {
  // On a circle, in the order 0, 3, 1, 2, 4, 5, with ever wider gaps.
  const at::Tensor angles = at::tensor({0.F, 0.3F, 0.65F, 0.1F, 1.4F, 3.F});
  const Embeddings embeddings{{0, 1, 2, 3, 4, 5}, at::stack({angles.cos(), angles.sin()}, 1)};
  // Fragment 0 finds a miss and then a hit, as does 1; 2 finds a hit and a miss; 3 and 4 miss.
  const Retrieval found = measure_retrieval(embeddings, data);
  EXPECT_EQ(found.queries, 5);
  EXPECT_DOUBLE_EQ(found.map_at_r, (0.25 + 0.25 + 0.5) / 5);
  EXPECT_EQ(measure_retrieval(embeddings, data, 2).queries, 2);
  EXPECT_NEAR(score_by_embedding(embeddings, {{1, 4}}).scores[0], std::cos(1.1), 1e-6);

  // With the three nearest put right, 0, 1, 2 and 4 find all that they can; 4 is not among 3's.
  const auto by_class = [&](const std::vector<Pair>& pairs) {
    std::vector<float> scores;
    scores.reserve(pairs.size());
    for (const Pair& pair : pairs) {
      scores.push_back(data.fragment_class(pair.a) == data.fragment_class(pair.b) ? 1 : 0);
    }
    return scores;
  };
  const Retrieval reranked = measure_retrieval(embeddings, data, 9, {3, by_class});
  EXPECT_EQ(reranked.map_at_r, found.map_at_r);
  EXPECT_DOUBLE_EQ(reranked.reranked, 4.0 / 5);
}

TEST_F(OnClasses, ATwinHasTheTokensOfATrainingFragment) {
  const ScoredPairs scored{{{0, 3, true}, {0, 1, true}, {1, 5, false}}, {1, 0, 0}};
  const auto twins = split_by_twins(scored, 0.5, data, "train");
  EXPECT_EQ(twins["fragments"], 1);
  EXPECT_EQ(twins["with"]["recall"], 1);
  EXPECT_EQ(twins["without"]["pairs"], 2);
  EXPECT_EQ(twins["without"]["recall"], 0);
}

TEST_F(OnClasses, TheWorstMistakesComeFirstAndShowNoFragmentTwice) {
  const ScoredPairs scored{{{2, 3}, {0, 4}, {0, 5}, {0, 1, true}, {1, 2, true}},
                           {0.6F, 0.9F, 0.8F, 0.7F, 0.1F}};
  const auto mistakes = worst_mistakes(scored, 0.5, data);
  ASSERT_EQ(mistakes["false_alarms"].size(), 2);
  EXPECT_EQ(mistakes["false_alarms"][0]["b"]["code"], "void g() {}");
  EXPECT_EQ(mistakes["false_alarms"][1]["a"]["id"], "x/2");
  EXPECT_EQ(mistakes["missed_clones"].size(), 1);
}

}  // namespace
}  // namespace magnet
