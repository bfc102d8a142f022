#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <gtest/gtest.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "eval/scoring.h"
#include "models/inputs/sub_tokens.h"
#include "models/inputs/word2vec.h"
#include "models/kernels/equal_nodes.h"
#include "models/layers.h"
#include "models/on_example.h"

namespace magnet {
namespace {

using Words = std::vector<std::string>;

TEST(Word2Vec, WordsOfOneContextEndUpAlikeAndUnseenOnesStay) {
  constexpr int64_t kWidth = 8;
  // 0 and 1 stand among 2 and 3, and 4 and 5 among 6 and 7. 8 never occurs.
  std::vector<Sentence> sentences;
  for (int32_t i = 0; i < 200; ++i) {
    const int32_t base = i % 2 * 4;
    sentences.push_back({base + 2, base + i / 2 % 2, base + 3});
  }
  std::vector<float> vectors(9 * kWidth, 5);
  train_word2vec(sentences, kWidth, 0.5, 1, vectors);
  const at::Tensor rows = at::tensor(vectors).view({9, kWidth});
  EXPECT_GT(at::cosine_similarity(rows[0], rows[1], 0).item<float>(), 0.9);
  EXPECT_LT(at::cosine_similarity(rows[0], rows[4], 0).item<float>(), 0);
  EXPECT_NEAR(rows[0].square().mean().sqrt().item<float>(), 0.5, 1e-5);
  EXPECT_TRUE(rows[8].eq(5).all().item<bool>());
}

TEST(SubTokens, SplitNamesIntoLowerCaseWordsAndNumbers) {
  EXPECT_EQ(split_sub_tokens("parseHTTPHeader2"), (Words{"parse", "http", "header", "2"}));
  EXPECT_EQ(split_sub_tokens("MAX_SIZE"), (Words{"max", "size"}));
  EXPECT_EQ(split_sub_tokens("aB"), (Words{"a", "b"}));
  EXPECT_EQ(split_sub_tokens(">>="), (Words{">>="}));
  EXPECT_EQ(split_sub_tokens("\"a b c d e f g h i j\"").size(), 8);
}

TEST(Vocabulary, KeepsTokensOfAnyEncoding) {
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) every_byte += static_cast<char>(byte);
  const Vocabulary vocabulary{{"identifier"}, {every_byte, "gr\xc3\xb6\xc3\x9f"}};
  EXPECT_EQ(Vocabulary::from_json(vocabulary.to_json()).tokens, vocabulary.tokens);
}

TEST(Vocabulary, SendsUnknownStringsToTheSharedRows) {
  InputOptions options;
  options.hash_buckets = 4;
  const StringRows rows({"block", "x", "unseen"}, {{"block"}, {"y", "x"}}, options);
  EXPECT_EQ(rows.kind_row(0), 1);
  EXPECT_EQ(rows.kind_row(2), 0);
  EXPECT_EQ(rows.token_rows(1)[0], 3);
  EXPECT_GE(rows.token_rows(2)[0], 4);
  EXPECT_LT(rows.token_rows(2)[0], 8);
}

TEST_F(OnExample, APairScoresTheSameAloneAsInABatch) {
  const std::vector<float> together = score(pairs);
  EXPECT_GT(std::ranges::max(together) - std::ranges::min(together), 1e-3);
  for (size_t i = 0; i < pairs.size(); ++i)
    EXPECT_NEAR(score({&pairs[i], 1})[0], together[i], 1e-5);
}

TEST_F(OnExample, APairScoresTheSameWithItsSidesSwapped) {
  const std::vector<float> before = score(pairs);
  for (Pair& pair : pairs) std::swap(pair.a, pair.b);
  const std::vector<float> after = score(pairs);
  for (size_t i = 0; i < pairs.size(); ++i) EXPECT_NEAR(after[i], before[i], 1e-5);
}

TEST_F(OnExample, AFragmentThatRecursIsEncodedOnce) {
  const std::vector<Pair> recurring = {{3, 5}, {5, 3}, {3, 3}};
  const Pass pass = prepare_pass(feeder, {recurring}, std::nullopt);
  EXPECT_EQ(detector.model->encode(pass.graphs).size(0),
            packer.node_count(3) + packer.node_count(5));
}

TEST_F(OnExample, DropoutMasksFollowTheFragmentAndNotTheBatch) {
  const auto alone = packer.pack_graphs(std::vector<uint32_t>{5}, 11).dropout_masks;
  const auto second = packer.pack_graphs(std::vector<uint32_t>{3, 5}, 11).dropout_masks;
  EXPECT_TRUE(std::ranges::equal(alone, std::span(second).last(alone.size())));
  EXPECT_NE(alone, packer.pack_graphs(std::vector<uint32_t>{5}, 12).dropout_masks);
}

TEST_F(OnExample, TwoCopiesOfAFragmentAreEncodedApartWithDropoutsOfTheirOwn) {
  const std::vector<Instance> copies = {{.fragment = 5, .copy = 1}, {.fragment = 5, .copy = 2}};
  const std::vector<int32_t> masks = packer.pack_graphs(copies, 11).dropout_masks;
  const auto nodes = static_cast<size_t>(packer.node_count(5));
  ASSERT_EQ(masks.size(), 2 * nodes);
  EXPECT_FALSE(std::ranges::equal(std::span(masks).first(nodes), std::span(masks).last(nodes)));
}

TEST_F(OnExample, AutogradAndHooksSeeTheGradientsThatAPlainBackwardPassAdds) {
  Model& model = *detector.model;
  Optimizer optimizer(model.parameters(), runtime, config.optimizer);
  const Pass pass = prepare_pass(feeder, {pairs}, std::nullopt);
  const auto total = [&] {
    return model.match({model.encode(pass.graphs)}, pass.matches[0].pairs).sum();
  };
  std::vector<at::Tensor> weights;
  for (const Parameters::Entry& entry : model.parameters().entries())
    weights.push_back(entry.weight);
  const std::vector<at::Tensor> returned = torch::autograd::grad({total()}, weights);
  EXPECT_EQ(optimizer.gradients().count_nonzero().item<int64_t>(), 0);

  total().backward();
  const at::Tensor added = optimizer.gradients().clone();
  optimizer.discard_gradients();
  std::vector<at::Tensor> hooked(weights.size());
  for (size_t i = 0; i < weights.size(); ++i)
    weights[i].register_hook([&hooked, i](const at::Tensor& seen) { hooked[i] = seen.clone(); });
  total().backward();
  for (size_t i = 0; i < weights.size(); ++i) {
    const Parameters::Entry& entry = model.parameters().entries()[i];
    ASSERT_TRUE(hooked[i].defined()) << entry.name;
    for (const at::Tensor& found : {returned[i], hooked[i]}) {
      const at::Tensor expected = entry.part_of(added);
      EXPECT_LT(((found - expected).norm() / expected.norm()).item<double>(), 1e-4) << entry.name;
    }
  }
}

TEST_F(OnExample, TokenDropoutHidesItsShareOfTokensInTrainingAlone) {
  InputOptions options = config.model->inputs();
  options.token_dropout = 0.3;
  const Packer dropping(data, detector.vocabulary, options);
  const std::vector<uint32_t> fragments = data.fragments_of("train");
  const auto tokens_in = [](const PackedGraphs& packed) {
    return static_cast<double>(packed.features.columns.size() - packed.graph_offsets.back());
  };
  const double all = tokens_in(packer.pack_graphs(fragments, 1));
  EXPECT_EQ(tokens_in(dropping.pack_graphs(fragments)), all);
  EXPECT_NEAR(tokens_in(dropping.pack_graphs(fragments, 1)) / all, 0.7, 0.05);
}

TEST_F(OnExample, ALargeGateBiasMakesMatchingStartAsTheEmbeddingsCosine) {
  const auto largest_gap = [&](const std::string& bias) {
    const TrainConfig biased(parse_overrides({"data=x", "out=y", "model.width=24", bias}));
    const Detector fresh(biased.model, detector.vocabulary, 1, {});
    const ScoredPairs embedded =
        score_by_embedding(embed_fragments(*fresh.model, packer, packer.data().fragments_of("test"),
                                           "test", runtime, {}),
                           pairs);
    return (at::tensor(embedded.scores) - at::tensor(score(pairs, *fresh.model)))
        .abs()
        .max()
        .item<float>();
  };
  EXPECT_LT(largest_gap("model.gate_bias=10"), 1e-3);
  EXPECT_GT(largest_gap("model.gate_bias=0"), 1e-2);
}

TEST_F(OnExample, TheVocabularyComesFromTrainingFragmentsAlone) {
  std::set<std::string> in_training;
  for (const uint32_t index : data.fragments_of("train")) {
    for (const StoredGraph& graph : std::span(*data.fragment(index)).first(3)) {
      for (const uint32_t token : graph.tokens) in_training.insert(data.strings()[token]);
    }
  }
  const Words& tokens = detector.vocabulary.tokens;
  EXPECT_EQ(std::set(tokens.begin(), tokens.end()), in_training);
}

TEST_F(OnExample, ScoringInSmallTilesAndBatchesChangesNoScore) {
  // At 1,024 columns, a megabyte holds 256 nodes: a few fragments.
  const TrainConfig wide(
      parse_overrides({"data=x", "out=y", "model.width=1024", "model.heads=1", "model.views=cfg",
                       "model.ffn_width=8", "model.gcn_layers=1", "model.set2set_steps=1"}));
  const Detector large(wide.model, detector.vocabulary, 1, {});
  const Packer reader(data, large.vocabulary, wide.model->inputs());
  const ScoredPairs whole = score_split(*large.model, reader, "test", runtime, {});
  const ScoredPairs tiled =
      score_split(*large.model, reader, "test", runtime, {.batch_nodes = 100, .memory_mb = 1});
  ASSERT_EQ(tiled.pairs, data.read_pairs("test", 0, data.split("test").pairs));
  for (size_t i = 0; i < whole.scores.size(); ++i)
    EXPECT_NEAR(tiled.scores[i], whole.scores[i], 1e-5);
}

TEST_F(OnExample, EqualNodesAreThoseToWhichAGcnGivesEqualStates) {
  const Placement exact{at::kCPU, at::kDouble};
  const GraphBatch batch = upload(packer.pack_graphs(data.fragments_of("train")), exact);
  const at::Tensor table =
      at::randn({detector.vocabulary.rows(config.model->inputs()), 8}, at::kDouble);
  for (const int64_t layers : {1, 2, 3}) {
    Parameters parameters(1);
    const ResidualGcn gcn(parameters, "gcn", 8, layers);
    parameters.place(exact);
    const at::Tensor states = gcn(table_product(batch.features, table), batch.adjacency);
    const auto within = [&](int64_t reach) {
      return EqualNodes::find(batch.features, batch.adjacency, batch.graphs, reach).value();
    };
    const auto error = [&](const EqualNodes& equal) {
      return (equal.spread(equal.merge(states)) - states).abs().max().item<double>();
    };
    EXPECT_LT(within(layers).graphs().offsets.back(), states.size(0));
    EXPECT_LT(error(within(layers)), 1e-12);
    EXPECT_GT(error(within(layers - 1)), 1e-6);
  }
}

TEST_F(OnExample, KeptProjectionsChangeNoScore) {
  const Model& model = *detector.model;
  const Pass pass = prepare_pass(feeder, {pairs}, std::nullopt);
  const at::Tensor states = model.encode(pass.graphs);
  const PairBatch& batch = pass.matches[0].pairs;
  EXPECT_TRUE(
      model.match({states, model.project(states)}, batch).equal(model.match({states}, batch)));
}

TEST_F(OnExample, MergingEqualNodesInScoringChangesNoScore) {
  // Statements that have only a kind are often equal.
  const TrainConfig plain = config_with({"model.statement_tokens=false", "model.gcn_layers=1"});
  const Detector other(plain.model, detector.vocabulary, 1, {});
  const Packer reader(data, other.vocabulary, plain.model->inputs());
  const Pass pass = prepare_pass(Feeder(reader, {}), {pairs}, std::nullopt);
  const PairBatch& batch = pass.matches[0].pairs;
  const Model& model = *other.model;
  const at::Tensor states = model.encode(pass.graphs), each_node = model.match({states}, batch);
  EXPECT_FALSE(EqualNodes::find(states, batch.sources.rows, batch.graphs));

  const at::NoGradGuard no_gradients;
  ASSERT_TRUE(EqualNodes::find(states, batch.sources.rows, batch.graphs));
  EXPECT_TRUE(model.match({states}, batch).allclose(each_node, 0, 1e-6));
  EXPECT_TRUE(model.match({states, model.project(states)}, batch).allclose(each_node, 0, 1e-6));
}

TEST_F(OnExample, ASavedModelScoresAsBefore) {
  save_model(folder.path() / kModelFileName, detector, {0.1 + 0.2, "fp32", 7});
  const ModelFile file(folder.path());
  EXPECT_EQ(file.decision().threshold, 0.1 + 0.2);
  const Detector loaded = file.load({});
  EXPECT_EQ(loaded.vocabulary.tokens, detector.vocabulary.tokens);
  EXPECT_EQ(score(pairs, *loaded.model), score(pairs));
}

TEST_F(OnExample, ADamagedOrNewerModelFileIsRefused) {
  const auto path = folder.path() / kModelFileName;
  save_model(path, detector, {0.5, "fp32", 7});
  const std::string whole = read_file(path);
  const auto replaced = [&](std::string_view from, std::string_view to) {
    return std::string(whole).replace(whole.find(from), from.size(), to);
  };
  std::string flipped = whole;
  flipped[flipped.size() - 9] ^= 1;
  for (const std::string& damaged :
       {flipped, whole.substr(0, whole.size() - 1), whole.substr(0, 100), std::string(),
        replaced(R"("threshold":"0.5")", R"("threshold":"0.6")"),
        replaced(R"("version":"1")", R"("version":"2")")}) {
    EXPECT_THROW(ModelFile{folder.write("damaged", damaged)}, InputError);
  }
}

}  // namespace
}  // namespace magnet
