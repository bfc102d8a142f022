#include "scan/cache.h"

#include <nlohmann/json.hpp>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <type_traits>

#include "base/files.h"
#include "base/hash.h"
#include "base/log.h"

namespace magnet::scan {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Then come the version, a checksum that also covers the program, and MessagePack.
constexpr std::string_view kCacheMark = "magnet-scan-cache ";

std::string cache_header(std::string_view content) {
  return fmt::format("{}1 {}\n", kCacheMark, to_hex(hash_bytes(content, hash_of_program())));
}

template <class Value>
json to_blob(const std::vector<Value>& values) {
  static_assert(std::is_trivially_copyable_v<Value>);
  const auto* const bytes = reinterpret_cast<const uint8_t*>(values.data());
  return json::binary({bytes, bytes + values.size() * sizeof(Value)});
}

template <class Value>
std::vector<Value> from_blob(const json& blob) {
  const json::binary_t& bytes = blob.get_binary();
  std::vector<Value> values(bytes.size() / sizeof(Value));
  if (!values.empty())
    std::memcpy(static_cast<void*>(values.data()), bytes.data(), values.size() * sizeof(Value));
  return values;
}

std::string read_cache_content(const fs::path& file) try {
  if (file.empty() || !fs::exists(file) || fs::is_empty(file)) return {};
  std::string content = read_file(file);
  const std::string header = content.substr(0, content.find('\n') + 1);
  content.erase(0, header.size());
  if (header == cache_header(content)) return content;
  log_info("{} is from another build, or damaged: starting anew", file.string());
  return {};
} catch (const std::runtime_error& fault) {
  log_warning("the cache is not used: {}", fault.what());
  return {};
}

}  // namespace

std::string Cache::to_bytes() const {
  json all_files = json::array(), all_vectors = json::array();
  for (const auto& [key, outline] : files) {
    const FileDefinitions& file = outline.definitions;
    json found = json::array();
    for (const auto& [name, start, end, nodes, code, signature, names] : file.found) {
      found.push_back({name, start, end, nodes, code, signature.exact_hash,
                       to_blob(signature.tokens), to_blob(signature.lines), to_blob(names)});
    }
    json lost = json::array();
    for (const auto& [name, line] : file.lost) lost.push_back(json::array({name, line}));
    all_files.push_back({key, file.status, file.reason, std::move(found), std::move(lost),
                         to_blob(outline.places), outline.script, to_blob(outline.steps),
                         to_blob(outline.items), to_blob(outline.sequences),
                         to_blob(outline.scopes), outline.scope_names, outline.marks.is_generated,
                         to_blob(outline.marks.ignored), to_blob(outline.code_lines)});
  }
  for (const auto& [key, vector] : vectors) all_vectors.push_back({key, to_blob(vector)});
  std::string bytes;
  json::to_msgpack({model, std::move(all_files), std::move(all_vectors), to_blob(scores)}, bytes);
  return bytes;
}

Cache Cache::from_bytes(std::string_view bytes) {
  const json all = json::from_msgpack(bytes);
  Cache cache{all[0], {}, {}, from_blob<KnownScore>(all[3])};
  for (const json& file : all[1]) {
    Outline& outline =
        cache.files[file[0]] = {{file[1], file[2], {}},
                                from_blob<FunctionPlace>(file[5]),
                                file[6],
                                from_blob<Step>(file[7]),
                                from_blob<Item>(file[8]),
                                from_blob<Sequence>(file[9]),
                                from_blob<Scope>(file[10]),
                                file[11].get<std::vector<std::string>>(),
                                {file[12].get<bool>(), from_blob<LineRange>(file[13])},
                                from_blob<uint32_t>(file[14])};
    FileDefinitions& definitions = outline.definitions;
    for (const json& one : file[4]) definitions.lost.push_back({one[0], one[1]});
    for (const json& one : file[3]) {
      definitions.found.push_back(
          {one[0],
           one[1],
           one[2],
           one[3],
           one[4],
           {one[5], from_blob<uint32_t>(one[6]), from_blob<uint32_t>(one[7])},
           from_blob<uint32_t>(one[8])});
    }
  }
  for (const json& vector : all[2]) cache.vectors[vector[0]] = from_blob<float>(vector[1]);
  return cache;
}

fs::path usual_cache_file(const std::vector<fs::path>& trees) {
  uint64_t name = 0;
  for (const fs::path& tree : trees) name = hash_bytes(fs::canonical(tree).string(), name);
  for (const auto& [variable, folder] :
       {std::pair("MAGNET_CACHE", "scans"), std::pair("XDG_CACHE_HOME", "magnet/scans"),
        std::pair("HOME", ".cache/magnet/scans")}) {
    const char* const value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::path(value) / folder / to_hex(name);
  }
  return {};
}

void check_cache_file(const fs::path& file) {
  std::error_code unknown;
  if (!fs::exists(file, unknown)) return;
  if (fs::is_regular_file(file, unknown)) {
    std::string start(kCacheMark.size(), '\0');
    std::ifstream stream(file, std::ios::binary);
    start.resize(stream.read(start.data(), std::ssize(start)).gcount());
    if (stream.is_open() && kCacheMark.starts_with(start)) return;
  }
  throw InputError("{} is not a scan's cache, or cannot be read: name a new file", file.string());
}

Cache load_cache(const fs::path& file, Communicator& ranks) {
  std::string content = ranks.rank() == 0 ? read_cache_content(file) : "";
  broadcast_all(ranks, content, 0);
  return content.empty() ? Cache() : Cache::from_bytes(content);
}

void save_cache(const fs::path& file, const Cache& cache) try {
  if (file.empty()) return;
  fs::create_directories(fs::absolute(file).parent_path());
  const std::string content = cache.to_bytes();
  write_atomically(file, [&](std::ostream& stream) {
    // It holds the code, which others may have no right to read.
    std::error_code unsupported;
    fs::permissions(partial_path(file), fs::perms::owner_read | fs::perms::owner_write,
                    unsupported);
    stream << cache_header(content) << content;
  });
} catch (const std::runtime_error& fault) {
  log_warning("the cache is not saved: {}", fault.what());
}

}  // namespace magnet::scan
