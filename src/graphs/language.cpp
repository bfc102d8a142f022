#include "graphs/language.h"

#include <algorithm>
#include <cctype>

#include "base/listing.h"
#include "graphs/c/front_end.h"
#include "graphs/front_end.h"
#include "graphs/java/front_end.h"
#include "graphs/python/front_end.h"

namespace magnet {
namespace {

const FrontEnd& llvm_front_end() {
  static const FrontEnd record{.title = "LLVM IR",
                               .endings = {".ll", ".bc"},
                               .family = Language::cpp,
                               .semantic_source = SemanticSource::ir};
  return record;
}

// Indexed by Language.
constexpr std::array kFrontEnds = {java::front_end, c::c_front_end, c::cpp_front_end,
                                   llvm_front_end, python::front_end};
static_assert(kFrontEnds.size() == kLanguageNames.size());

template <class Matches>
std::optional<Language> first_language(Matches matches) {
  for (size_t i = 0; i < kFrontEnds.size(); ++i) {
    if (matches(kFrontEnds[i]())) return static_cast<Language>(i);
  }
  return std::nullopt;
}

std::string lower_case_ending(const std::filesystem::path& file) {
  std::string ending = file.extension();
  for (char& letter : ending) letter = std::tolower(static_cast<unsigned char>(letter));
  return ending;
}

}  // namespace

const FrontEnd& front_end(Language language) {
  return kFrontEnds.at(static_cast<size_t>(language))();
}

std::optional<Language> language_of(const std::filesystem::path& file) {
  const std::string ending = lower_case_ending(file);
  return first_language(
      [&](const FrontEnd& record) { return std::ranges::count(record.endings, ending) > 0; });
}

bool is_header_of(Language language, const std::filesystem::path& file) {
  return std::ranges::count(front_end(language).header_endings, lower_case_ending(file)) > 0;
}

std::string_view foreign_folder_kind(const std::filesystem::path& folder) {
  const std::optional<Language> language = first_language([&](const FrontEnd& record) {
    std::error_code unreadable;
    return !record.foreign_folder.mark.empty() &&
           std::filesystem::exists(folder / record.foreign_folder.mark, unreadable);
  });
  return language ? front_end(*language).foreign_folder.kind : std::string_view();
}

Language language_by_idioms(std::string_view code) {
  const auto has_idioms = [&](const FrontEnd& record) {
    return record.has_idioms != nullptr && record.has_idioms(code);
  };
  return first_language(has_idioms).value_or(kDefaultLanguage);
}

std::string source_language_titles() {
  std::vector<std::string_view> titles;
  for (const auto record : kFrontEnds) {
    if (record().has_source()) titles.push_back(record().title);
  }
  return listing(titles, "or");
}

}  // namespace magnet
