#include <gtest/gtest.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/listing.h"
#include "base/settings.h"
#include "support/temporary_folder.h"

namespace magnet {
namespace {

TEST(Listing, HasItsConjunctionBeforeTheLastWordAlone) {
  using Words = std::vector<std::string>;
  EXPECT_EQ(listing(Words{}, "and"), "");
  EXPECT_EQ(listing(Words{"C"}, "and"), "C");
  EXPECT_EQ(listing(Words{"C", "C++"}, "or"), "C or C++");
  EXPECT_EQ(listing(Words{"Java", "C", "C++"}, "and"), "Java, C and C++");
}

TEST(Encoding, ConvertsByName) {
  EXPECT_EQ(decode("caf\xe9", "latin1").text, "caf\xc3\xa9");
  EXPECT_EQ(decode(std::string_view("\xff\xfex\0\n\0", 6), "UTF-16").text, "x\n");
  EXPECT_EQ(decode(std::string(10'000, '\xe9'), "latin1").text.size(), 20'000U);
  EXPECT_EQ(decode("cuoi", "CP1258").text, "cuoi");  // holds each letter back for an accent
}

TEST(Encoding, ShiftJisKeepsBackslashesAndLosesThoseWithinCharacters) {
  EXPECT_EQ(decode("\"\\n\" ~x // \x83\x5c", "shift_jis").text, "\"\\n\" ~x // \xe3\x82\xbd");
}

TEST(Encoding, InvalidBytesAreAFaultWithTheirLine) {
  EXPECT_EQ(decode("a\nb\n\x83", "shift_jis").fault, "line 3 is not valid shift_jis");
  EXPECT_TRUE(is_utf8("caf\xc3\xa9"));
  EXPECT_FALSE(is_utf8("caf\xe9 "));
}

TEST(Encoding, OnlyAnEncodingsNameIsTaken) {
  EXPECT_THROW(decode("", "klingon"), InputError);
  EXPECT_THROW(decode("", ""), InputError);
  EXPECT_THROW(decode("", "latin1//IGNORE"), InputError);
}

// The settings as "key=value@line", or the end of the message.
std::string read_yaml(std::string_view text) try {
  const TemporaryFolder folder;
  std::string all;
  for (const Setting& one : read_yaml_settings(folder.write("a.yaml", text))) {
    all += fmt::format("{}={}@{} ", one.key, one.value, one.origin.back());
  }
  return all;
} catch (const InputError& error) {
  const std::string message = error.what();
  return message.substr(message.find("a.yaml"));
}

TEST(Yaml, LineEndsChangeNothing) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    EXPECT_EQ(read_yaml(fmt::format("# note{0}a: 1{0}b:{0}  c: 2{0}", end)), "a=1@2 b.c=2@4 ");
  }
}

TEST(Yaml, FalseSpacesAreNamed) {
  const std::string start = "a.yaml:2: YAML needs plain spaces where this line has ";
  EXPECT_EQ(read_yaml("b:\n\tc: 2\n"), start + "a tab");
  EXPECT_EQ(read_yaml("b:\n  \tc: 2\n"), start + "a tab");
  EXPECT_EQ(read_yaml("b:\n\u00a0\u00a0c: 2\n"), start + "a non-breaking space");
  EXPECT_EQ(read_yaml("b:\n  c:\u00a02\n"), start + "a non-breaking space");
  EXPECT_EQ(read_yaml("b: [\n\t1,\n\t2]\n\t\nc: x\u00a0y\n"), "b=[1,2]@1 c=x\u00a0y@5 ");
}

}  // namespace
}  // namespace magnet
