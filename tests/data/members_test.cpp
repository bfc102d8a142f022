#include "data/audit.h"
#include "data/source_fixture.h"
#include "data/stages/signature_store.h"

namespace magnet {
namespace {

using Members = SourceFixture;

TEST_F(Members, AreAllThereWhateverPairsWereSampled) {
  write_classes(4, 10);
  write("4/broken.java", "");
  options.splits.classes = {{"train", "1-2"}, {"test", "3-4"}};
  options.splits.max_pairs = {{"train", 0}, {"test", 2}};
  run();
  const Dataset data(options.out);
  EXPECT_LE(data.fragments_of("test").size(), 4U);
  EXPECT_EQ(data.members_of("test").size(), 20U);
  EXPECT_TRUE(std::ranges::is_sorted(data.members_of("test")));
  EXPECT_EQ(data.split("train").pairs, 0U);
  EXPECT_EQ(data.split("train").members, 20U);
  EXPECT_EQ(data.split("train").class_count, 2U);
  EXPECT_EQ(data.fragments_of("train"), data.members_of("train"));
  EXPECT_TRUE(is_refused([&] { data.members_of("dev"); }, "no split \"dev\""));
}

TEST_F(Members, OfAListOfPairsAreTheFragmentsThatItNames) {
  write_fragments(5);
  write("train.csv", "3,1,1\n1,4,0\n");
  run();
  EXPECT_EQ(Dataset(options.out).split("train").members, 0U);
  EXPECT_EQ(members_of("train"), (Strings{"1", "3", "4"}));
  options.splits.max_pairs = {{kEverySplit, 0}};
  run();
  EXPECT_EQ(pairs_of("train"), Strings{});
  EXPECT_EQ(members_of("train"), (Strings{"1", "3", "4"}));
  options.splits.max_pairs = {{kEverySplit, 1}};
  options.class_file = folder.write("classes.csv", "1,x\n3,x\n4,y\n");
  run();
  EXPECT_EQ(members_of("train"), (Strings{"1", "3", "4"}));
}

TEST_F(Members, AListOfFragmentsIsReadAsPeopleSaveIt) {
  write_fragments(4);
  for (const char* list :
       {"2\n0\n2\n", "\xEF\xBB\xBFID\r\n\r\n0.java\r\nfragments/2\r\n",
        "My list\n\"\"\nmade,today\nid\n0\n2", "size;id\n7;0\n9;2\n", "id,class\n0,\n2,NA"}) {
    options.splits.fragment_files = {{"train", folder.write("list.txt", list)}};
    run();
    EXPECT_EQ(members_of("train"), (Strings{"0", "2"})) << list;
    EXPECT_EQ(pairs_of("train"), Strings{}) << list;
  }
}

TEST_F(Members, OnlyThoseWithClassesArePaired) {
  write_fragments(5);
  for (const char* list : {"0,x\n1,x\n2,y\n3,\n4,\n", "class id\nx 0\nx 1\ny 2\n\"\" 3\nNA 4\n"}) {
    options.splits.fragment_files = {{"train", folder.write("list.txt", list)}};
    options.splits.clone_share = {{kEverySplit, 1.0 / 3}};
    run();
    EXPECT_EQ(members_of("train").size(), 5U) << list;
    EXPECT_EQ(pairs_of("train"), (Strings{"0 1 T2", "0 2 no", "1 2 no"})) << list;
  }
}

TEST_F(Members, ASplitMayHaveAListOfEachKindAndTheAuditSeesBoth) {
  write_fragments(4);
  write("train.csv", "2,3,1\n");
  options.splits.fragment_files = {{"test", folder.write("list.txt", "0\n2\n")}};
  options.splits.pair_files = {{"test", folder.write("pairs.csv", "0,1,0\n")}};
  run();
  EXPECT_EQ(members_of("test"), (Strings{"0", "2"}));
  EXPECT_EQ(pairs_of("test"), Strings{"0 1 no"});
  EXPECT_EQ(audit(Dataset(options.out)).overlaps.at(0).fragments, 1U);
}

TEST_F(Members, AChangedListChangesTheFingerprint) {
  write_fragments(3);
  std::set<std::string> fingerprints;
  for (const char* list : {"0\n1\n", "0\n2\n"}) {
    options.splits.fragment_files = {{"train", folder.write("list.txt", list)}};
    run();
    fingerprints.insert(Dataset(options.out).fingerprint());
  }
  EXPECT_EQ(fingerprints.size(), 2U);
}

TEST_F(Members, AFaultyListIsRefusedWithItsLine) {
  write_fragments(2);
  options.splits.fragment_files = {{"train", folder.write("list.txt", "0,x\n7,x\n")}};
  EXPECT_TRUE(run_is_refused("list.txt:2: no fragment has the id \"7\""));
  options.splits.skip_unknown = true;
  run();
  EXPECT_EQ(members_of("train"), Strings{"0"});
  options.splits.fragment_files.emplace_back("test", folder.write("more.txt", "0,y\n"));
  EXPECT_TRUE(run_is_refused("more.txt:1: \"0\" already has the class \"x\""));
}

class ByProblem : public SourceFixture {
 protected:
  ByProblem() {
    for (const std::string problem : {"007", "008", "Sum", "max"}) {
      write("java/" + problem + "/smith.java", java_method(1));
      write("python/" + problem + "/jones.py", "def f(x):\n  return x\n");
    }
    write("splits.tsv", "problem\tsplit\nmax\ttest\n007\ttrain\n008\ttrain\nSum\tvalid\n");
  }
};

TEST_F(ByProblem, SplitsReachAcrossLanguagesAndHalfTheirPairsAreClones) {
  run();
  const Dataset data(options.out);
  EXPECT_EQ(members_of("test"), (Strings{"java/max/smith", "python/max/jones"}));
  EXPECT_EQ(classes_of("train"), (std::set<std::string>{"007", "008"}));
  EXPECT_EQ(data.split("train").pairs, 4U);
  EXPECT_EQ(data.split("train").clones, 2U);
  EXPECT_EQ(data.fragment_language(0), Language::java);
  EXPECT_EQ(data.fragment_language(7), Language::python);
}

TEST_F(ByProblem, SomeLanguagesCanBeChosen) {
  options.only_languages = {Language::python, Language::c};
  run();
  EXPECT_EQ(members_of("test"), Strings{"python/max/jones"});
  EXPECT_EQ(Dataset(options.out).fragment_language(0), Language::python);
}

TEST_F(ByProblem, AFragmentThatLacksARequiredViewIsNoMember) {
  run();
  Dataset data(options.out);
  data.require({View::semantic});
  Strings ids;
  for (const uint32_t member : data.members_of("train")) ids.push_back(data.fragment_id(member));
  EXPECT_EQ(ids, (Strings{"java/007/smith", "java/008/smith"}));
  EXPECT_EQ(data.split("train").members, 2U);
}

TEST_F(ByProblem, ATableSurvivesASpreadsheet) {
  run();
  const std::string fingerprint = Dataset(options.out).fingerprint();
  write("splits.tsv", "Our splits\r\nSplit;Class\r\nTrain;7\r\ntrain;8\r\ndev;sum\r\nTEST;max\r\n");
  run();
  EXPECT_EQ(Dataset(options.out).fingerprint(), fingerprint);
}

TEST_F(ByProblem, EveryClassNeedsExactlyOneSplit) {
  write("splits.tsv", "007,train\n008,train\nSum,test\n");
  EXPECT_TRUE(run_is_refused("has no row for the class \"max\""));
  write("splits.tsv", "007,train\n7,test\n");
  EXPECT_TRUE(run_is_refused("splits.tsv:2: \"7\" is already in the split \"train\""));
}

TEST_F(ByProblem, HiddenNamesReachTheShardsAndTheReading) {
  run();
  options.graphs.hide_names = true;
  run();
  const Dataset data(options.out);
  EXPECT_EQ(std::ranges::count(data.strings(), "x"), 0);
  EXPECT_TRUE(magnet::Reading::from_json(data.reading().to_json()).hide_names);
}

TEST(SignatureStore, GivesBackWhatItKeptInMemoryOrOnDisk) {
  SignatureStore store(100);
  std::vector<CloneSignature> signatures;
  for (uint32_t i = 0; i < 20; ++i) {
    signatures.push_back({i, std::vector(i % 7, i), std::vector(i % 4, i + 1)});
    store.add(i % 5 == 1 ? nullptr : &signatures.back());
  }
  for (uint32_t i = 0; i < 20; ++i) {
    if (i % 5 == 1) continue;
    EXPECT_EQ(store[i].exact_hash, i);
    EXPECT_EQ(store[i].tokens, signatures[i].tokens);
    EXPECT_EQ(store[i].lines, signatures[i].lines);
  }
}

}  // namespace
}  // namespace magnet
