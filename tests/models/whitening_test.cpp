#include "models/whitening.h"

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <gtest/gtest.h>

namespace magnet {
namespace {

// Every vector has a large common part. Columns 0 to 3 say what the code does, faintly, and the
// loud columns 4 to 7 differ between clones.
class Whitening : public testing::Test {
 protected:
  static constexpr int64_t kPairs = 2000;

  at::Tensor noise() { return at::randn({kPairs, 4}, random_, at::kDouble); }

  at::Tensor code_that_does(const at::Tensor& jobs) {
    return at::cat({jobs + 0.1 * noise(), 5 * noise(), at::full({kPairs, 1}, 200.0, at::kDouble)},
                   1);
  }

  static double mean_cosine(const at::Tensor& map, const at::Tensor& a, const at::Tensor& b) {
    return at::cosine_similarity(at::linear(a, map), at::linear(b, map)).mean().item<double>();
  }

 private:
  at::Generator random_ = at::detail::createCPUGenerator(1);
};

TEST_F(Whitening, SetsApartClonesOfJobsThatItNeverSaw) {
  const at::Tensor seen = noise(), unseen = noise();
  const at::Tensor map = whitening_map(code_that_does(seen), code_that_does(seen));
  const at::Tensor code = code_that_does(unseen), clones = code_that_does(unseen),
                   others = code_that_does(noise()), identity = at::eye(9, at::kDouble);
  EXPECT_GT(mean_cosine(identity, code, others), 0.99);
  EXPECT_NEAR(mean_cosine(map, code, others), 0, 0.05);
  EXPECT_GT(mean_cosine(map, code, clones), 0.5);
}

TEST_F(Whitening, IgnoresLengths) {
  const at::Tensor jobs = noise(), a = code_that_does(jobs), b = code_that_does(jobs);
  const at::Tensor lengths = noise().narrow(1, 0, 1).exp();
  EXPECT_TRUE(
      at::allclose(whitening_map(a * lengths, b / lengths), whitening_map(a, b), 1e-6, 1e-6));
}

TEST_F(Whitening, StaysFiniteOnOnePairAndOnExactCopies) {
  const at::Tensor a = code_that_does(noise()), b = code_that_does(noise());
  for (const at::Tensor& map :
       {whitening_map(a, a), whitening_map(a.narrow(0, 0, 1), b.narrow(0, 0, 1))}) {
    EXPECT_TRUE(map.isfinite().all().item<bool>());
    EXPECT_GT(map.norm().item<double>(), 0);
  }
}

}  // namespace
}  // namespace magnet
