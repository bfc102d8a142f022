#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "support/temporary_folder.h"
#include "train/checkpoint_files.h"
#include "train/config.h"
#include "train/row_log.h"

namespace magnet {
namespace {

std::string error_of(const std::string& word) {
  try {
    const TrainConfig config(parse_overrides({"data=d", "out=o", word}));
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TrainConfig config_with(std::vector<std::string> words) {
  words.insert(words.end(), {"data=d", "out=o"});
  return TrainConfig(parse_overrides(words));
}

nlohmann::json values_of(std::string_view yaml) {
  const TemporaryFolder folder;
  return TrainConfig(read_yaml_settings(folder.write("c.yaml", yaml))).schema.values();
}

TEST(Config, AnUnknownKeyNamesTheNearestValidOne) {
  for (const auto& [wrong, right] : std::vector<std::pair<std::string, std::string>>{
           {"train.bacth_size", "train.batch_size"},
           {"modle.width", "model.width"},
           {"train.learning_rate", "optimizer.learning_rate"},
           {"train.lr", "optimizer.learning_rate"},
           {"dropout", "model.dropout"},
           {"checkpoint.every_step", "checkpoint.every_steps"},
           {"sed", "seed"}}) {
    EXPECT_EQ(error_of(wrong + "=1"),
              fmt::format("command line: unknown key '{}'; did you mean '{}'?", wrong, right));
  }
}

TEST(Config, AKeyThatIsNearNoneGetsTheChoicesAndNoGuess) {
  EXPECT_TRUE(error_of("optimizer.momentum=1")
                  .starts_with("command line: unknown key 'optimizer.momentum'. The keys of that "
                               "section are optimizer.beta1, optimizer.beta2, "));
  EXPECT_NE(error_of("wandb.project=1").find("begin with checkpoint, data, "), std::string::npos);
}

TEST(Config, ABadValueNamesItsKey) {
  for (const std::string word :
       {"train.batch_size=0", "train.batch_size=2.5", "train.epochs=", "seed=99999999999999999999",
        "model.dropout=1", "model.dropout=nan", "optimizer.learning_rate=0", "loss.scale=inf",
        "train.precision=fp16", "model.views=ast,pdg", "model.views=ast,ast", "model.views=[]",
        "model.sub_tokens=maybe", "model.name=magent", "eval.split=test", "train.split=test",
        "optimizer.epsilon=1e-50"}) {
    const std::string error = error_of(word);
    EXPECT_NE(error.find(word.substr(0, word.find('='))), std::string::npos) << error;
  }
}

TEST(Config, ReadsAFileAsEditorsSaveIt) {
  EXPECT_EQ(values_of("\xef\xbb\xbf---\r\ndata: d\r\nout: 'o'\r\n\r\nloss:\r\n  # name: mse\r\n"
                      "model.views: [AST, cfg]\r\ntrain: {precision: FP32}\r\n"),
            values_of("data: d\nout: o\nmodel:\n  views:\n    - ast\n    - cfg\ntrain:\n"
                      "  precision: fp32\n"));
}

TEST(Config, RefusesAKeyThatIsSetTwiceAndAnEndlessAlias) {
  EXPECT_THROW(values_of("data: d\nout: o\nseed: 1\nseed: 2\n"), InputError);
  EXPECT_THROW(values_of("a: &a\n  b: *a\n"), InputError);
}

TEST(Config, TheResolvedFileReadsBackTheSame) {
  const TrainConfig config(
      parse_overrides({"data=a: #b 'c'", "out=null", "eval.split=", "optimizer.learning_rate=1e-7",
                       "eval.final_splits=", "model.views=dfg,ast"}));
  EXPECT_EQ(values_of(config.schema.to_yaml()), config.schema.values());
}

TEST(Config, EveryKeyIsDocumented) {
  const std::string page = read_file(MAGNET_SOURCE_DIR "/docs/configuration.md");
  for (const char* choice :
       {"model.name=magnet", "model.name=seed", "model.name=bag", "model.name=general",
        "loss.name=infonce", "loss.name=circle", "loss.name=triplet"}) {
    const nlohmann::json values = config_with({choice}).schema.values();
    for (const auto& entry : values.items())
      EXPECT_NE(page.find("`" + entry.key() + "`"), std::string::npos) << entry.key();
  }
}

TEST(Config, AKeyOfAnotherObjectiveNamesIt) {
  EXPECT_EQ(error_of("loss.temperature=1"),
            "command line: loss.temperature goes with loss.name=infonce, and not with mse");
}

TEST(Config, AKeyThatAnOlderRunLacksCountsAsItsDefault) {
  nlohmann::json older = values_of("data: d\nout: o\n");
  older.erase("train.sampler");
  older.erase("train.block_fragments");
  EXPECT_NO_THROW(config_with({}).require_same_recipe(older));
  EXPECT_THROW(config_with({"train.sampler=block"}).require_same_recipe(older), InputError);
}

TEST(Config, TheBlockSizeShapesOnlyASamplerThatUsesIt) {
  EXPECT_NO_THROW(config_with({"train.block_fragments=4"})
                      .require_same_recipe(config_with({}).schema.values()));
  EXPECT_THROW(config_with({"train.sampler=block", "train.block_fragments=4"})
                   .require_same_recipe(config_with({"train.sampler=block"}).schema.values()),
               InputError);
}

TEST(Checkpoints, TheBestModelOfEachKeptOneIsKeptToo) {
  using Steps = std::vector<int64_t>;
  const auto kept = [](const Steps& best_steps) {
    const TemporaryFolder run;
    for (const int64_t step : {1, 2, 3, 4, 5}) run.write(checkpoint_path("", step), "");
    prune_checkpoints(run.path(), 2, best_steps);
    return checkpoint_steps(run.path());
  };
  EXPECT_EQ(kept({}), (Steps{4, 5}));
  EXPECT_EQ(kept({1, 2}), (Steps{2, 4, 5}));
  EXPECT_EQ(kept({1, 2, 5}), (Steps{2, 4, 5}));
  EXPECT_EQ(kept({2, 4}), (Steps{4, 5}));
}

TEST(Schedule, WarmsUpAndThenDecaysToItsFloor) {
  EXPECT_DOUBLE_EQ(Schedule({.warmup_steps = 4}).share(1), 0.25);
  EXPECT_DOUBLE_EQ(Schedule({.warmup_steps = 4}).share(9), 1);
  const Schedule decaying({.decay_steps = 100, .final_share = 0.2});
  EXPECT_DOUBLE_EQ(decaying.share(50), 0.6);
  EXPECT_DOUBLE_EQ(decaying.share(500), 0.2);
}

TEST(Schedule, HalvesAfterTwoEpochsWithoutGainAlsoAcrossARestart) {
  Schedule before({});
  for (const double loss : {1.0, 0.9, 0.95}) EXPECT_FALSE(before.end_epoch(loss));
  Schedule after({});
  after.restore(before.state());
  EXPECT_TRUE(after.end_epoch(0.9));
  EXPECT_FALSE(after.end_epoch(0.9));
  EXPECT_DOUBLE_EQ(after.share(1), 0.5);
}

TEST(RowLog, DropsRowsPastTheCheckpointAndATornLine) {
  const TemporaryFolder folder;
  const auto path = folder.write("rows", "{\"step\":1}\n{\"step\":2}\n{\"step\":3}\n{\"ste");
  RowLog(path, 2).append({{"step", 3}, {"again", true}});
  EXPECT_EQ(read_file(path), "{\"step\":1}\n{\"step\":2}\n{\"step\":3,\"again\":true}\n");
}

TEST(Config, RefusesKeysThatContradictEachOther) {
  for (const char* word : {"loss.embedding_steps=5", "loss.matched_share=0.5"})
    EXPECT_NE(error_of(word).find("loss.embedding_weight"), std::string::npos);
  EXPECT_NE(error_of("eval.every_epoch=false").find("plateau_factor"), std::string::npos);
}

}  // namespace
}  // namespace magnet
