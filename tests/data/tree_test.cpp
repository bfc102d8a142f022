#include "data/source_fixture.h"

namespace magnet {
namespace {

class Tree : public SourceFixture {
 protected:
  Tree() {
    options.layout = "tree";
    options.tree.min_tokens = 0;
  }

  Strings function_names() const {
    const Dataset data(options.out);
    Strings names;
    for (const uint32_t index : data.members_of("train"))
      names.push_back(data.fragment_name(index));
    return names;
  }
};

TEST_F(Tree, GivesEachFunctionWithItsPlaceAndNoLabel) {
  write("src/main/A.java",
        "class A {\n  int one() {\n    return 1; }\n  void b() {} void c() {}\n}");
  write("tools/run.py", "class B:\n  def two(self):\n    return 2\nprint(B())\n");
  write("README.md", "Not code.");
  run();
  EXPECT_EQ(members_of("train"),
            (Strings{"src/main/A.java:2-3", "src/main/A.java:4-4", "src/main/A.java:4-4#2",
                     "tools/run.py:2-3", "tools/run.py:4-4"}));
  EXPECT_EQ(function_names(), (Strings{"one", "b", "c", "two", ""}));
  const Dataset data(options.out);
  EXPECT_EQ(data.splits().size(), 1U);
  EXPECT_EQ(data.split("train").pairs + data.split("train").class_count, 0U);
  EXPECT_EQ(data.token_hash(0), parse_fragment("int one() { return 1; }").signature.exact_hash);
}

TEST_F(Tree, ANameComesWithoutScopesAndTemplateArguments) {
  write("a.cpp",
        "template <class T> int a::B<std::less<T>>::get() { return 1; }\n"
        "template <> int twice<std::string>() { return 2; }\n"
        "bool B::operator<(B b) { return true; }\nB::~B() {}\nint operators() { return 3; }\n");
  run();
  EXPECT_EQ(function_names(), (Strings{"get", "twice", "operator<", "~B", "operators"}));
  EXPECT_EQ(Dataset(options.out).node_count(0, View::semantic), 0U);
}

TEST_F(Tree, ShortExcludedAndUnreadableCodeIsLeftOut) {
  write("A.java", "void tiny() {}\n" + java_method(1));
  write("vendor/B.java", java_method(2));
  write("C.java", std::string("\0\0\0", 3));
  write("d.c", "int other(int x) { return x + 1 + 2; }");
  options.tree = {.excludes = {"vendor"}, .min_tokens = 10};
  options.only_languages = {Language::java};
  run();
  EXPECT_EQ(function_names(), Strings{"f1"});
  options.tree.min_tokens = 100;
  EXPECT_TRUE(run_is_refused("lower --min-tokens"));
}

TEST_F(Tree, IsDecodedOnce) {
  write("A.java", "void caf\xe9() {}");
  options.encoding = "latin1";
  run();
  EXPECT_EQ(function_names(), Strings{"caf\xc3\xa9"});
  EXPECT_EQ(std::ranges::count(Dataset(options.out).strings(), "caf\xc3\xa9"), 1);
}

TEST_F(Tree, DividedAnewItStillHasNoPairs) {
  write_classes(2, 2);
  options.splits.shares = {3, 1, 0};
  run();
  EXPECT_EQ(members_of("train").size(), 3U);
  EXPECT_EQ(pairs_of("train"), Strings{});
}

class FoldersOfCode : public SourceFixture {
 protected:
  void write_only(const Strings& files) {
    std::filesystem::remove_all(options.source);
    options.graphs.semantic = Semantic::none;
    for (const std::string& file : files) write(file, java_method(0));
  }
};

TEST_F(FoldersOfCode, OfAProjectAreNotTakenForClasses) {
  for (const Strings& files :
       std::vector<Strings>{{"src/main/A.java", "src/test/B.java"},
                            {"main/A.java", "test/B.java"},
                            {"net/Client.java", "net/Server.java", "util/Strings.java"},
                            {"v1/Client.java", "v2/Client.java"},
                            {"crypto/md5.c", "crypto/sha256.c", "codec/base64.c"},
                            {"client/main.c", "server/main.c"},
                            {"java/net/Client.java", "cpp/net/client.cpp"},
                            {"pom.xml", "x/A.java", "y/B.java"},
                            {"pom.xml", "2022/Parser.java", "2023/Client.java"},
                            {"train/Loop.java", "test/LoopTest.java"}}) {
    write_only(files);
    EXPECT_TRUE(run_is_refused("--format tree")) << files[0];
    EXPECT_TRUE(run_is_refused("--format classes")) << files[0];
  }
}

TEST_F(FoldersOfCode, AreClassesWhereNamesOrTheUserSaySo) {
  for (const Strings& files :
       std::vector<Strings>{{"1/Mushroom.java", "2/Haircut.java"},
                            {"sort/17.java", "sum/s42.java"},
                            {"sort/smith_1.java", "sum/smith_2.java"},
                            {"sort/kim/Main.java", "sort/lee/Main.java", "sum/kim/Main.java"}}) {
    write_only(files);
    EXPECT_NO_THROW(run()) << files[0];
  }
  write_only({"sort/Quick.java", "sort/Merge.java", "sum/Loop.java"});
  options.splits.classes = {{"train", "sort"}};
  run();
  EXPECT_EQ(pairs_of("train"), Strings{"sort/Merge sort/Quick T1"});
}

}  // namespace
}  // namespace magnet
