#include "scan/cache.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <optional>
#include <tuple>
#include <type_traits>

#include "base/files.h"
#include "base/hash.h"
#include "base/log.h"
#include "scan/mapped_file.h"

namespace magnet::scan {
namespace {

namespace fs = std::filesystem;

// Then come the values as they lie in memory, and a checksum. That also covers the program, so no
// build reads another's layout.
constexpr std::string_view kCacheMark = "magnet-scan-cache ";
constexpr size_t kChunkBytes = size_t{1} << 18;

template <class Value, class Type>
concept Is = std::same_as<std::remove_const_t<Value>, Type>;

// These name every member, so that one which is added cannot be forgotten.
auto members_of(Is<CloneSignature> auto& all) {
  auto& [exact_hash, tokens, lines] = all;
  return std::tie(exact_hash, tokens, lines);
}
auto members_of(Is<Definition> auto& all) {
  auto& [name, start, end, nodes, code, signature, names] = all;
  return std::tie(name, start, end, nodes, code, signature, names);
}
auto members_of(Is<LostFunction> auto& all) {
  auto& [name, line] = all;
  return std::tie(name, line);
}
auto members_of(Is<FileDefinitions> auto& all) {
  auto& [status, reason, found, lost] = all;
  return std::tie(status, reason, found, lost);
}
auto members_of(Is<Marks> auto& all) {
  auto& [is_generated, ignored] = all;
  return std::tie(is_generated, ignored);
}
auto members_of(Is<Outline> auto& all) {
  auto& [found, places, script, steps, items, sequences, scopes, names, marks, lines, utf8] = all;
  return std::tie(found, places, script, steps, items, sequences, scopes, names, marks, lines,
                  utf8);
}
auto members_of(Is<NeighbourTable> auto& all) {
  auto& [queries, targets, nearest] = all;
  return std::tie(queries, targets, nearest);
}
auto members_of(Is<Cache> auto& all) {
  auto& [model, model_file, languages, files, vectors, scores, neighbours] = all;
  return std::tie(model, model_file, languages, files, vectors, scores, neighbours);
}

// Writes a const value, or reads any other, by calls of copy(address, bytes).
template <class Value, class Copy>
void transfer(Value& value, Copy& copy) {
  constexpr bool kWrites = std::is_const_v<Value>;
  if constexpr (std::is_trivially_copyable_v<Value>) {
    copy(&value, sizeof value);
  } else if constexpr (requires { members_of(value); }) {
    std::apply([&](auto&... members) { (transfer(members, copy), ...); }, members_of(value));
  } else {
    size_t size = value.size();
    copy(&size, sizeof size);
    if constexpr (requires { value.data(); }) {
      if constexpr (!kWrites) value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
        if (size > 0) copy(value.data(), size * sizeof value[0]);
      } else {
        for (auto& element : value) transfer(element, copy);
      }
    } else if constexpr (kWrites) {
      for (const auto& [key, element] : value) {
        transfer(key, copy);
        transfer(element, copy);
      }
    } else {
      for (uint64_t key = 0; size > 0; --size) {
        transfer(key, copy);
        transfer(value[key], copy);
      }
    }
  }
}

// All but the last chunk are full. A whole copy would double a scan's memory.
void write_in_chunks(const Cache& cache, const std::function<void(std::string_view)>& take) {
  std::string chunk;
  auto write = [&](const void* from, size_t size) {
    for (std::string_view left(static_cast<const char*>(from), size); !left.empty();) {
      if (chunk.size() == kChunkBytes) {
        take(chunk);
        chunk.clear();
      }
      const std::string_view part = left.substr(0, kChunkBytes - chunk.size());
      chunk += part;
      left.remove_prefix(part.size());
    }
  };
  transfer(cache, write);
  take(chunk);
}

// What lies between the mark and the checksum, or nothing unless that is right.
std::string_view checked_content(std::string_view bytes) {
  uint64_t checksum = hash_of_program();
  const size_t checksum_bytes = to_hex(checksum).size();
  if (bytes.size() < kCacheMark.size() + checksum_bytes) return {};
  const std::string_view content =
      bytes.substr(kCacheMark.size(), bytes.size() - kCacheMark.size() - checksum_bytes);
  for (size_t at = 0; at < content.size(); at += kChunkBytes) {
    checksum = hash_bytes(content.substr(at, kChunkBytes), checksum);
  }
  return bytes.ends_with(to_hex(checksum)) ? content : std::string_view();
}

std::string_view map_cache_content(const fs::path& file, std::optional<MappedFile>& mapped) try {
  if (file.empty() || !fs::exists(file) || fs::is_empty(file)) return {};
  const std::string_view content = checked_content(mapped.emplace(file).bytes());
  if (content.empty())
    log_info("{} is from another build, or damaged: starting anew", file.string());
  return content;
} catch (const std::runtime_error& fault) {
  log_warning("the cache is not used: {}", fault.what());
  return {};
}

// It is not flushed to the disk, which can take longer than a rescan: the checksum finds any loss.
void write_cache_file(const fs::path& file, const Cache& cache) {
  std::ofstream stream(file, std::ios::binary);
  // It holds the code, which others may have no right to read.
  std::error_code unsupported;
  if (stream) fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write, unsupported);
  stream << kCacheMark;
  uint64_t checksum = hash_of_program();
  write_in_chunks(cache, [&](std::string_view chunk) {
    checksum = hash_bytes(chunk, checksum);
    stream << chunk;
  });
  stream << to_hex(checksum);
  stream.close();
  if (!stream) throw InputError("cannot write {}: {}", file.string(), std::strerror(errno));
}

}  // namespace

std::string Cache::to_bytes() const {
  std::string bytes;
  write_in_chunks(*this, [&](std::string_view chunk) { bytes += chunk; });
  return bytes;
}

Cache Cache::from_bytes(std::string_view bytes) {
  auto read = [&](void* to, size_t size) {
    if (size > bytes.size()) throw std::logic_error("a scan's cache ends too soon");
    std::memcpy(to, bytes.data(), size);
    bytes.remove_prefix(size);
  };
  Cache cache;
  transfer(cache, read);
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
  std::optional<MappedFile> mapped;
  std::string_view content = ranks.rank() == 0 ? map_cache_content(file, mapped) : "";
  std::string shared;
  if (ranks.size() > 1) {
    shared = content;
    broadcast_all(ranks, shared, 0);
    content = shared;
  }
  return content.empty() ? Cache() : Cache::from_bytes(content);
}

void save_cache(const fs::path& file, const Cache& cache) try {
  if (file.empty()) return;
  fs::create_directories(fs::absolute(file).parent_path());
  write_cache_file(partial_path(file), cache);
  fs::rename(partial_path(file), file);
} catch (const std::runtime_error& fault) {
  std::error_code absent;
  fs::remove(partial_path(file), absent);
  log_warning("the cache is not saved: {}", fault.what());
}

}  // namespace magnet::scan
