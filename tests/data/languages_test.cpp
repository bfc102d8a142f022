#include "data/source_fixture.h"

namespace magnet {
namespace {

using Encodings = SourceFixture;
using LostFunctions = SourceFixture;
using MixedLanguages = SourceFixture;

constexpr std::string_view kCFunction = "int f(int *p) { return *p; }";

TEST_F(Encodings, SourceIsConvertedAndWhatIsInvalidIsSkipped) {
  write("fragments/a.c", "int f(int n) { // \x83\x5c\n n++;\n return n; }");
  write("fragments/b.c", "int f(int n) { n++; return n; }");
  write("fragments/c.c", "int f(int n) { return n; } // \x83");
  write("test.csv", "a,b,1\na,c,1\n");
  options.graphs.semantic = Semantic::none;
  options.encoding = "shift_jis";
  run();
  EXPECT_EQ(pairs_of("test"), Strings{"a b T1"});
}

TEST_F(Encodings, JsonHasItsOwn) {
  write("data.jsonl", R"({"idx": 1, "func": "void f() {}"})");
  options.encoding = "latin1";
  EXPECT_TRUE(run_is_refused("JSON is always UTF-8"));
}

TEST_F(LostFunctions, AreCountedAndListed) {
  write("fragments/a.c",
        "int f() { return 1; }\nSTART { return 2; }\nint g() {}\nSTOP { return 3; }");
  write("fragments/b.c", kCFunction);
  write("test.csv", "a,b,1\n");
  options.graphs.semantic = Semantic::none;
  run();
  EXPECT_EQ(read_manifest(options.out).lost_functions, 2U);
  EXPECT_NE(read_file(options.out / kRecoveredName).find("no name at line 4"), std::string::npos);
}

TEST_F(MixedLanguages, FilesThatDifferOnlyInTheirEndingsKeepThem) {
  write("fragments/sum.java", java_method(1));
  write("fragments/sum.c", kCFunction);
  write("fragments/other.c", kCFunction);
  write("test.csv", "sum.java,fragments/sum.c,0\nsum.c,other.c,1\n");
  options.graphs.semantic = Semantic::none;
  run();
  EXPECT_EQ(pairs_of("test"), (Strings{"sum.java sum.c no", "sum.c other T1"}));
}

TEST_F(MixedLanguages, NamingOneLeavesTheOthersOut) {
  write_classes(2, 2);
  write("1/generate.c", kCFunction);
  options.language = Language::java;
  run();
  EXPECT_EQ(Dataset(options.out).fragment_count(), 4U);
}

TEST_F(MixedLanguages, AScriptDoesNotDisplaceCodeInTextFilesOrHeaders) {
  options.graphs.semantic = Semantic::none;
  options.splits.by = SplitBy::given;
  write("1/split.py", "print(1)");
  for (const char* ending : {".txt", ".h"}) {
    for (const std::string name : {"1/a", "1/b", "2/a"})
      write(name + ending, "#include <a.h>\n" + std::string(kCFunction));
    for (const auto language : {std::optional<Language>(), std::optional(Language::c)}) {
      options.language = language;
      run();
      EXPECT_EQ(Dataset(options.out).fragment_count(), 3U) << ending;
    }
    options.language = Language::python;
    run();
    EXPECT_EQ(Dataset(options.out).fragment_count(), 1U) << ending;
  }
}

TEST_F(MixedLanguages, ManyNotesDoNotDisplaceClassesOfPython) {
  for (const std::string name : {"1/a", "1/b", "2/a", "2/b"}) {
    write(name + ".py", "print(1)");
    write(name + "-input.txt", "1");
    write(name + "-output.txt", "1");
  }
  options.splits.by = SplitBy::given;
  run();
  EXPECT_EQ(pairs_of("all").size(), 6U);
}

TEST_F(MixedLanguages, ClassesReachAcrossFoldersThatAreNamedAfterLanguages) {
  write("java/sum/1.java", java_method(1));
  write("java/max/1.java", java_method(2));
  write("C/sum/1.c", kCFunction);
  options.graphs.semantic = Semantic::none;
  options.splits.by = SplitBy::given;
  run();
  EXPECT_EQ(classes_of("all"), (std::set<std::string>{"max", "sum"}));
  EXPECT_EQ(std::ranges::count_if(pairs_of("all"),
                                  [](const std::string& pair) {
                                    return pair.starts_with("C/sum/1 java/sum/1 ") &&
                                           !pair.ends_with("no");
                                  }),
            1);
}

}  // namespace
}  // namespace magnet
