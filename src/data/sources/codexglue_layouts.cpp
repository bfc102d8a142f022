// CodeXGLUE's two layouts, which keep a fragment in each line of a JSON Lines file.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "data/sources/layouts.h"
#include "data/sources/text.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

const std::vector<std::string_view> kLinesEndings = {".jsonl"};

// `place` is the file and the line.
class Record {
 public:
  Record(std::string_view line, std::string place) : place_(std::move(place)) {
    try {
      json_ = nlohmann::json::parse(line);
    } catch (const nlohmann::json::exception& error) {
      const std::string_view why = error.what();
      const size_t start = why.find(' ') + 1;  // past the library's own number for the error
      fail(fmt::format("each line must be one JSON object, in UTF-8 ({})",
                       why.substr(start, why.find("; last read") - start)));
    }
  }

  std::string code() const {
    const nlohmann::json& value = field("func", "code");
    if (!value.is_string()) fail("the code must be a string");
    return value;
  }
  std::string id() const { return name(field("idx", "index")); }
  std::string label() const { return name(field("label", "class")); }

  // By the key `language` or `lang`, if that names one.
  std::optional<Language> language() const {
    for (const char* key : {"language", "lang"}) {
      if (!json_.contains(key) || !json_.at(key).is_string()) continue;
      const std::string given = lower_case(json_.at(key).get_ref<const std::string&>());
      const auto* named = std::ranges::find(kLanguageNames, given);
      if (named != kLanguageNames.end())
        return static_cast<Language>(named - kLanguageNames.begin());
      return language_of("code." + given);
    }
    return std::nullopt;
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw InputError("{}: {}", place_, problem);
  }

 private:
  const nlohmann::json& field(std::string_view key, std::string_view other_key) const {
    if (json_.contains(key)) return json_.at(key);
    if (json_.contains(other_key)) return json_.at(other_key);
    fail(fmt::format("expected an object with the key {:?} or {:?}", key, other_key));
  }

  std::string name(const nlohmann::json& value) const {
    if (value.is_number_integer()) return value.dump();
    if (!value.is_string() || trim(value.get_ref<const std::string&>()).empty()) {
      fail("an id or a label must be a whole number, or a string that is not empty");
    }
    return std::string(trim(value.get_ref<const std::string&>()));
  }

  nlohmann::json json_;
  std::string place_;
};

// Visits each line with its offset and its number. Lines end in LF, CRLF or CR.
template <class Visit>
void for_each_line(const fs::path& path, const Visit& visit) {
  std::ifstream file = open_text(path);
  std::streamoff offset = file.tellg();
  uint64_t number = 0;
  for (std::string text; std::getline(file, text); offset += std::ssize(text) + 1) {
    size_t start = 0;
    do {
      const size_t end = std::min(text.find('\r', start), text.size());
      visit(std::string_view(text).substr(start, end - start),
            offset + static_cast<std::streamoff>(start), ++number);
      start = end + 1;
    } while (start < text.size());
  }
}

// Returns the numbers of the file's fragments.
std::vector<uint32_t> add_lines(const fs::path& path, bool labelled, FragmentTable& fragments) {
  const auto shared_path = std::make_shared<const std::string>(path);
  std::vector<uint32_t> added;
  for_each_line(path, [&](std::string_view line, std::streamoff offset, uint64_t number) {
    if (trim(line).empty()) return;
    const Record record(line, fmt::format("{}:{}", *shared_path, number));
    const std::string code = record.code();
    const auto read = [shared_path, offset, length = line.size(), number](size_t /*max_bytes*/) {
      std::ifstream again(*shared_path, std::ios::binary);
      std::string text(length, ' ');
      again.seekg(offset).read(text.data(), std::ssize(text));
      return Record(text, fmt::format("{}:{}", *shared_path, number)).code();
    };
    if (fragments.add({record.id(), labelled ? record.label() : "", read, record.language()})) {
      added.push_back(fragments.size() - 1);
    } else if (labelled || fragments[*fragments.find_id(record.id())].read(code.size()) != code) {
      record.fail(fmt::format("an earlier line has the id {}: give each fragment its own",
                              excerpt(record.id())));
    }
  });
  return added;
}

}  // namespace

bool is_codexglue(const fs::path& source) {
  return fs::exists(source / "data.jsonl");
}

Corpus read_codexglue(const fs::path& source, const Selection& /*selection*/) {
  Corpus corpus;
  corpus.is_json = true;
  add_lines(source / "data.jsonl", false, corpus.fragments);
  corpus.splits = listed_splits(find_split_files(source, kTableEndings));
  return corpus;
}

bool is_labelled_lines(const fs::path& source) {
  return !find_split_files(source, kLinesEndings).empty();
}

Corpus read_labelled_lines(const fs::path& source, const Selection& /*selection*/) {
  Corpus corpus;
  corpus.is_json = true;
  for (const SplitFile& file : find_split_files(source, kLinesEndings)) {
    corpus.splits.push_back(
        {.name = file.name, .members = add_lines(file.path, true, corpus.fragments)});
  }
  return corpus;
}

}  // namespace magnet
