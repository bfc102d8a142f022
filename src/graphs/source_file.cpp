#include "graphs/source_file.h"

#include "base/encoding.h"
#include "base/files.h"
#include "graphs/front_end.h"

namespace magnet {

SourceFileText read_source_file(const std::filesystem::path& file, const SourceOptions& options) {
  SourceFileText source{read_file(file)};
  const std::optional<Language> known = options.language ? options.language : language_of(file);
  const bool is_text = !known || front_end(*known).has_source();
  if (is_text && !options.encoding.empty()) {
    Decoded decoded = decode(source.code, options.encoding);
    if (!decoded.fault.empty()) throw InputError("{}: {}", file.string(), decoded.fault);
    source.code = std::move(decoded.text);
  } else if (is_text && !is_utf8(source.code)) {
    source.warning = not_utf8_warning(file.string());
  }
  source.language = known ? *known : language_by_idioms(source.code);
  return source;
}

std::string not_utf8_warning(std::string_view example, size_t count) {
  return fmt::format("{:?} {} not UTF-8, and may be misread: name the encoding with --encoding",
                     example, count == 1 ? "is" : fmt::format("and {} more are", count - 1));
}

}  // namespace magnet
