#include <gtest/gtest.h>
#include <magnet/magnet.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace magnet::api {
namespace {

constexpr const char* kMagnetRun = MAGNET_SOURCE_DIR "/tests/e2e/released/1/run";
constexpr const char* kSeedRun = MAGNET_SOURCE_DIR "/tests/e2e/released/2/run";
constexpr const char* kLoop =
    "int f(int n) { int s = 0; while (n > 0) { s += n; n--; } return s; }";
constexpr const char* kChoice = "String g(String a) { return a.isEmpty() ? null : a.trim(); }";
constexpr const char* kProse = "This is no code at all.";

template <class Call>
std::string refusal_of(Call call) {
  try {
    call();
  } catch (const BadInput& fault) {
    return fault.what();
  }
  return "nothing was refused";
}

std::vector<float> row_of(const Matrix& matrix, size_t row) {
  const float* first = matrix.values.data() + row * matrix.columns;
  return {first, first + matrix.columns};
}

void expect_near(const std::vector<float>& found, const std::vector<float>& expected) {
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) EXPECT_NEAR(found[i], expected[i], 1e-5);
}

class Library : public testing::Test {
 protected:
  Job job;
  Detector detector{job, kMagnetRun, {"cpu", "fp32", 1}};
};

TEST_F(Library, ARowHasLengthOneAndDoesNotDependOnItsBatch) {
  // More than one portion.
  std::vector<std::string> sources(600, kLoop);
  sources[1] = sources[599] = kChoice;
  const Matrix all = detector.embed(sources);
  ASSERT_EQ(all.rows, 600);
  ASSERT_EQ(all.columns, detector.embedding_width());
  const std::vector<float> alone = detector.embed({kChoice}).values;
  EXPECT_NEAR(std::inner_product(alone.begin(), alone.end(), alone.begin(), 0.0), 1, 1e-5);
  expect_near(row_of(all, 1), alone);
  expect_near(row_of(all, 599), alone);
  EXPECT_NE(row_of(all, 598), alone);
}

TEST_F(Library, ABatchOfPairsScoresAsEachDoesAlone) {
  const Detector seed(job, kSeedRun, {"cpu", "fp32", 1});
  for (const Detector* model : {&std::as_const(detector), &seed}) {
    const std::vector<std::pair<std::string, std::string>> pairs = {
        {kLoop, kChoice}, {kChoice, kChoice}, {kChoice, kLoop}};
    const std::vector<float> scores = model->score(pairs);
    ASSERT_EQ(scores.size(), pairs.size());
    for (size_t i = 0; i < pairs.size(); ++i)
      EXPECT_NEAR(scores[i], model->compare(pairs[i].first, pairs[i].second).score, 1e-5);
    EXPECT_NE(scores[0], scores[1]);
  }
  EXPECT_EQ(seed.embedding_width(), 0);
  EXPECT_TRUE(refusal_of([&] { seed.embed({kLoop}); }).starts_with("this model has no embedding"));
}

TEST_F(Library, AnEmptyBatchGivesAnEmptyAnswer) {
  EXPECT_TRUE(detector.embed({}).values.empty());
  EXPECT_TRUE(detector.score({}).empty());
}

TEST_F(Library, UnreadableCodeIsNamedOrElseGetsNaN) {
  const std::vector<std::string> sources = {kLoop, kProse, kChoice};
  const std::vector<std::pair<std::string, std::string>> pairs = {{kLoop, kProse},
                                                                  {kLoop, kChoice}};
  EXPECT_TRUE(refusal_of([&] { detector.embed(sources); }).starts_with("source 1 cannot be read"));
  EXPECT_TRUE(refusal_of([&] { detector.score(pairs); }).starts_with("the second code of pair 0"));

  const Matrix matrix = detector.embed(sources, {.skip_unreadable = true});
  EXPECT_TRUE(std::ranges::all_of(row_of(matrix, 1), [](float x) { return std::isnan(x); }));
  expect_near(row_of(matrix, 2), detector.embed({kChoice}).values);
  const std::vector<float> scores = detector.score(pairs, {.skip_unreadable = true});
  EXPECT_TRUE(std::isnan(scores[0]));
  EXPECT_NEAR(scores[1], detector.compare(kLoop, kChoice).score, 1e-5);
}

TEST_F(Library, ProgressRisesToOneAndMayEndACall) {
  std::vector<double> shares;
  detector.score({{kLoop, kChoice}}, {.progress = [&](double share) { shares.push_back(share); }});
  ASSERT_EQ(shares.size(), 2);
  EXPECT_LT(shares[0], 1);
  EXPECT_EQ(shares[1], 1);

  struct Interrupted : std::exception {};
  const BatchOptions interrupting{.progress = [](double) { throw Interrupted(); }};
  EXPECT_THROW(detector.embed({kLoop}, interrupting), Interrupted);
  EXPECT_EQ(detector.embed({kLoop}).rows, 1);
}

TEST_F(Library, AnUnknownDeviceLanguageOrModelIsBadInput) {
  EXPECT_EQ(detector.device(), "cpu");
  EXPECT_EQ(refusal_of([&] { const Detector other(job, kMagnetRun, {"gpu"}); }),
            "\"gpu\" is not a device: choose one of auto, cpu, cuda");
  EXPECT_THROW(detector.embed({kLoop}, {"cobol"}), BadInput);
  EXPECT_THROW(Detector(job, MAGNET_SOURCE_DIR "/README.md"), BadInput);
}

}  // namespace
}  // namespace magnet::api
