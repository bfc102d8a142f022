#include <sys/stat.h>

#include <map>

#include "base/files.h"
#include "data/source_fixture.h"
#include "data/store/output_folder.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

// Stops the run as a kill would, at the collective that follows the writing of the graph shards.
class DyingCommunicator final : public Communicator {
 public:
  explicit DyingCommunicator(fs::path out) : out_(std::move(out)) {}
  std::string_view name() const override { return "dying"; }
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void all_reduce(void* /*data*/, size_t /*count*/, Element /*element*/) override {
    if (fs::exists(out_ / kUnfinishedName)) throw std::runtime_error("killed");
  }
  void broadcast(void* /*data*/, size_t /*bytes*/, int /*root*/) override {}
  void barrier() override {}

 private:
  fs::path out_;
};

class Preprocess : public SourceFixture {
 protected:
  // 1,030 fragments make two graph shards.
  void write_two_shards(const std::string& last = java_method(1029)) const {
    std::string lines;
    for (size_t i = 0; i < 1030; ++i) {
      lines +=
          fmt::format("{{\"idx\": {}, \"func\": {:?}}}\n", i, i < 1029 ? java_method(i) : last);
    }
    write("data.jsonl", lines);
    write("train.txt", "0 1029 1\n1 2 0\n");
  }

  void run_until_killed() const {
    DyingCommunicator dying(options.out);
    EXPECT_THROW(preprocess(options, dying), std::runtime_error);
  }

  // The files that `action` writes, known by a time that is set back beforehand.
  template <class Action>
  std::set<std::string> shards_written_by(const Action& action) const {
    const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(48);
    for (const auto& file : fs::directory_iterator(options.out))
      fs::last_write_time(file, long_ago);
    action();
    std::set<std::string> written;
    for (const auto& file : fs::directory_iterator(options.out)) {
      if (file.path().extension() == ".h5" &&
          file.last_write_time() > long_ago + std::chrono::hours(1)) {
        written.insert(file.path().filename());
      }
    }
    return written;
  }
  std::set<std::string> shards_written_by_rerun() const {
    return shards_written_by([&] { run(); });
  }

  std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> files;
    for (const auto& file : fs::directory_iterator(options.out)) {
      files[file.path().filename()] = read_file(file);
    }
    return files;
  }

  bool equals_a_fresh_run() {
    const auto updated = contents();
    fs::remove_all(options.out);
    run();
    return contents() == updated;
  }
};

using Names = std::set<std::string>;

TEST_F(Preprocess, FragmentsWithoutGraphsAndTheirPairsAreCountedAndListed) {
  write("fragments/a-empty.java", "");
  write("fragments/b-fine.java", java_method(1));
  write("fragments/c-cut.java", "int f(int x) { int y = x; return y +");
  write("fragments/d-long.java", java_method(1) + std::string(300, ' '));
  write("fragments/e-latin1.java", "String f() { return \"caf\xE9\"; }");
  std::string terms;
  for (int i = 0; i < 60; ++i) terms += "+1";
  write("fragments/f-bushy.java", "int f() { return 1" + terms + "; }");
  write("test.csv", "b-fine,a-empty,1\nc-cut,e-latin1,0\nd-long,b-fine,0\nb-fine,absent,1\n");
  options.graphs.max_source_bytes = 300;
  options.graphs.max_ast_nodes = 50;
  EXPECT_TRUE(run_is_refused("test.csv:4: no fragment has the id \"absent\""));
  options.splits.skip_unknown = true;
  run();

  const Manifest manifest = read_manifest(options.out);
  EXPECT_EQ(manifest.fragments, 3U);
  EXPECT_EQ(manifest.skipped, 3U);
  EXPECT_EQ(manifest.recovered, 1U);
  EXPECT_EQ(manifest.splits[0].info.lost_pairs, 3U);
  EXPECT_EQ(pairs_of("test"), Strings{"c-cut e-latin1 no"});
  const std::string skipped = read_file(options.out / kSkippedName);
  for (const char* start :
       {R"({"id":"a-empty","status":"unparsable","reason":")",
        R"({"id":"d-long","status":"oversized","reason":"it is longer than 300)",
        R"({"id":"f-bushy","status":"oversized","reason":")"}) {
    EXPECT_NE(skipped.find(start), std::string::npos) << skipped;
  }
  EXPECT_TRUE(read_file(options.out / kRecoveredName).starts_with(R"({"id":"c-cut")"));
  EXPECT_EQ(
      read_file(options.out / kLostPairsName),
      R"({"split":"test","a":"b-fine","b":"a-empty","label":1,"reason":"a-empty is unparsable"}
{"split":"test","a":"d-long","b":"b-fine","label":0,"reason":"d-long is oversized"}
{"split":"test","a":"b-fine","b":"absent","label":1,"reason":"absent is unknown"}
)");
}

TEST_F(Preprocess, AShardWhoseFragmentsAreAllSkippedIsPassedOver) {
  std::string lines;
  for (size_t i = 0; i < 1026; ++i) {
    lines += fmt::format("{{\"idx\": {}, \"func\": {:?}}}\n", i, i < 1024 ? "" : java_method(i));
  }
  write("data.jsonl", lines);
  write("train.txt", "1025 1024 1\n");
  write("test.txt", "");
  run();
  EXPECT_EQ(pairs_of("train"), Strings{"1025 1024 T2"});
  EXPECT_EQ(pairs_of("test"), Strings{});
  const Dataset data(options.out);
  EXPECT_EQ(data.fragment(0)->front().kinds.size(), data.node_count(0, View::ast));
}

TEST_F(Preprocess, TheNumberOfThreadsChangesNoByte) {
  write_two_shards();
  options.threads = 5;
  run();
  options.threads = 1;
  EXPECT_TRUE(equals_a_fresh_run());
}

TEST_F(Preprocess, ARerunWritesOnlyWhatChanged) {
  write_two_shards();
  run();
  EXPECT_EQ(shards_written_by_rerun(), Names{});
  write("test.txt", "3 4 1\n");
  EXPECT_EQ(shards_written_by_rerun(), (Names{"index.h5", "pairs-test-00000.h5"}));
  write_two_shards(java_method(0));
  EXPECT_EQ(shards_written_by_rerun(),
            (Names{"graphs-00001.h5", "index.h5", "pairs-test-00000.h5", "pairs-train-00000.h5"}));
  EXPECT_EQ(pairs_of("train").front(), "0 1029 T1");
  options.graphs.basic_blocks = true;
  EXPECT_EQ(shards_written_by_rerun().size(), 5U);
  EXPECT_TRUE(equals_a_fresh_run());
}

TEST_F(Preprocess, AKilledRunIsNotADataSetAndItsSoundShardsAreKept) {
  write_two_shards();
  run_until_killed();
  EXPECT_TRUE(is_refused([&] { Dataset{options.out}; }, "is unfinished"));
  fs::resize_file(options.out / "graphs-00001.h5", 100);
  EXPECT_EQ(shards_written_by_rerun(),
            (Names{"graphs-00001.h5", "index.h5", "pairs-train-00000.h5"}));
  EXPECT_TRUE(equals_a_fresh_run());
}

TEST_F(Preprocess, AKilledUpdateIsNeverMixedWithTheDataSetBefore) {
  write_two_shards();
  run();
  write_two_shards(java_method(0));
  run_until_killed();
  EXPECT_TRUE(is_refused([&] { Dataset{options.out}; }, "is unfinished"));
  write_two_shards();
  run();
  EXPECT_TRUE(equals_a_fresh_run());
}

TEST_F(Preprocess, ARerunRepairsDamage) {
  write_fragments(2);
  write("train.csv", "0,1,1\n");
  run();
  const auto sound = contents();
  for (const char* name : {"graphs-00000.h5", "pairs-train-00000.h5", "manifest.json"}) {
    fs::resize_file(options.out / name, 200);
    run();
    EXPECT_TRUE(contents() == sound) << name;
  }
}

TEST_F(Preprocess, FaultyInputLeavesTheOldDataSetWhole) {
  write_fragments(2);
  write("train.csv", "0,1,1\n");
  run();
  const auto before = contents();
  write("train.csv", "0,1,1\n0,1,2\n");
  EXPECT_TRUE(run_is_refused("train.csv:2:"));
  EXPECT_TRUE(contents() == before);
}

TEST_F(Preprocess, StaleShardsAreDeletedAndOtherFilesAreNot) {
  write_fragments(2);
  const auto list = write("test.csv", "0,1,1\n");
  folder.write("data/notes.txt", "mine");
  run();
  folder.write("data/pairs-backup-00000.h5", "mine");
  fs::rename(list, options.source / "train.csv");
  run();
  EXPECT_FALSE(fs::exists(options.out / "pairs-test-00000.h5"));
  EXPECT_EQ(read_file(options.out / "notes.txt"), "mine");
  EXPECT_EQ(read_file(options.out / "pairs-backup-00000.h5"), "mine");
}

TEST_F(Preprocess, OtherPeoplesFilesAreNotOverwritten) {
  write_fragments(2);
  for (const char* name :
       {"manifest.json", "index.h5", "graphs-00000.h5", "unfinished/essay.txt"}) {
    const auto file = folder.write(fs::path("data") / name, "{}");
    EXPECT_TRUE(run_is_refused("is in the way")) << name;
    EXPECT_EQ(read_file(file), "{}");
    fs::remove_all(options.out);
  }
}

TEST_F(Preprocess, TwoRunsCannotWriteOneFolder) {
  write_fragments(2);
  SoloCommunicator alone;
  const OutputFolder first(options.out, 0, alone);
  EXPECT_TRUE(run_is_refused("another `magnet preprocess` is writing"));
}

TEST_F(Preprocess, APipeIsRefusedRatherThanWaitedFor) {
  write_fragments(2);
  ASSERT_EQ(::mkfifo((options.source / "train.csv").c_str(), 0600), 0);
  EXPECT_TRUE(run_is_refused("train.csv is a folder or a pipe"));
}

}  // namespace
}  // namespace magnet
