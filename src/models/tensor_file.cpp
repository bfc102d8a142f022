#include "models/tensor_file.h"

#include <ATen/ATen.h>
#include <nlohmann/json.hpp>

#include <array>
#include <bit>
#include <cstring>
#include <ostream>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"

namespace magnet {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr const char* kMetadata = "__metadata__";

constexpr auto kElementTypes = std::to_array<std::pair<std::string_view, at::ScalarType>>(
    {{"F32", at::kFloat}, {"F64", at::kDouble}, {"I8", at::kChar}});

at::ScalarType type_named(const std::string& name) {
  for (const auto& [known, type] : kElementTypes) {
    if (known == name) return type;
  }
  throw std::runtime_error("it holds a tensor of type " + name);
}

std::string_view name_of_type(at::ScalarType type) {
  for (const auto& [name, known] : kElementTypes) {
    if (known == type) return name;
  }
  throw std::logic_error("a tensor file cannot hold this type");
}

std::string_view bytes_of(const at::Tensor& tensor) {
  return {static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes()};
}

// Over the content and not the layout, so that it survives a rewrite by another library.
std::string checksum(const TensorFile& content) {
  uint64_t hash = 0;
  for (const auto& [key, value] : content.metadata) {
    if (key != "checksum") hash = hash_bytes(value, hash_bytes(key, hash));
  }
  for (const auto& [name, tensor] : content.tensors) {
    hash = hash_bytes(bytes_of(tensor), hash_bytes(name, hash));
  }
  return to_hex(hash);
}

at::Tensor parse_tensor(const nlohmann::json& entry, std::string_view data) {
  const at::ScalarType type = type_named(entry.at("dtype"));
  const auto [begin, end] = entry.at("data_offsets").get<std::pair<size_t, size_t>>();
  if (begin > end || end > data.size()) throw std::runtime_error("it is cut short");
  const at::Tensor bytes = at::empty({static_cast<int64_t>(end - begin)}, at::kByte);
  std::memcpy(bytes.data_ptr(), data.data() + begin, end - begin);
  return bytes.view(type).view(entry.at("shape").get<std::vector<int64_t>>());
}

}  // namespace

void write_tensor_file(const std::filesystem::path& path, const std::string& format, int version,
                       const TensorFile& content) {
  TensorFile stored{content.metadata, {}};
  stored.metadata["format"] = format;
  stored.metadata["version"] = std::to_string(version);
  for (const auto& [name, tensor] : content.tensors) {
    stored.tensors[name] = tensor.detach().cpu().contiguous();
  }
  stored.metadata["checksum"] = checksum(stored);

  nlohmann::json entries = {{kMetadata, stored.metadata}};
  size_t offset = 0;
  for (const auto& [name, tensor] : stored.tensors) {
    entries[name] = {{"dtype", name_of_type(tensor.scalar_type())},
                     {"shape", tensor.sizes().vec()},
                     {"data_offsets", {offset, offset + tensor.nbytes()}}};
    offset += tensor.nbytes();
  }
  std::string header = entries.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');  // aligns the data, for readers that map it

  write_atomically(path, [&](std::ostream& file) {
    const uint64_t length = header.size();
    file.write(reinterpret_cast<const char*>(&length), sizeof length) << header;
    for (const auto& entry : stored.tensors) file << bytes_of(entry.second);
  });
}

TensorFile read_tensor_file(const std::filesystem::path& path, const std::string& format,
                            int version) {
  const std::string file = read_file(path);
  try {
    uint64_t length = 0;
    if (file.size() < sizeof length) throw std::runtime_error("it is cut short");
    std::memcpy(&length, file.data(), sizeof length);
    const std::string_view rest = std::string_view(file).substr(sizeof length);
    if (length > rest.size()) throw std::runtime_error("it is cut short, or not safetensors");
    const auto entries = nlohmann::json::parse(rest.substr(0, length));

    TensorFile content;
    content.metadata = entries.value(kMetadata, content.metadata);
    if (content.metadata["format"] != format) {
      throw std::runtime_error("its format is '" + content.metadata["format"] + "'");
    }
    if (std::stoi(content.metadata["version"]) > version) {
      throw InputError(
          "{} has version {} of its format, and this magnet reads up to {}: upgrade it",
          path.string(), content.metadata["version"], version);
    }
    for (const auto& [name, entry] : entries.items()) {
      if (name != kMetadata) content.tensors[name] = parse_tensor(entry, rest.substr(length));
    }
    if (content.metadata["checksum"] != checksum(content)) {
      throw std::runtime_error("its checksum does not match, so it is damaged");
    }
    return content;
  } catch (const InputError&) {
    throw;
  } catch (const c10::Error& error) {
    throw InputError("{} is not a valid {} file: {}", path.string(), format,
                     error.what_without_backtrace());
  } catch (const std::exception& error) {
    throw InputError("{} is not a valid {} file: {}", path.string(), format, error.what());
  }
}

}  // namespace magnet
