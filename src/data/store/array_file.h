#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace magnet {

// Of the manifest and of every shard. docs/formats.md describes this version.
inline constexpr uint32_t kDataFormatVersion = 2;

// The bytes of an HDF5 file.
struct ArrayImage {
  std::string bytes;
  // A hash of the arrays alone, which does not depend on the version of HDF5 or zlib.
  uint64_t content = 0;
};

// Collects named flat arrays of uint8_t, uint32_t or uint64_t. HDF5 builds the file in memory,
// because it does not recover from a failed write.
class ArrayWriter {
 public:
  template <class T>
  void add(const std::string& name, const std::vector<T>& values) {
    arrays_.push_back({name,
                       sizeof(T),
                       {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)}});
  }
  // As the arrays NAME_bytes and NAME_offsets.
  void add_strings(const std::string& name, const std::vector<std::string>& strings);

  ArrayImage finish() const;

 private:
  struct Array {
    std::string name;
    size_t width;
    std::string bytes;
  };
  std::vector<Array> arrays_;
};

// Reads what ArrayWriter wrote. Any thread may call it; any fault is an InputError naming the file.
class ArrayReader {
 public:
  explicit ArrayReader(std::filesystem::path path);
  ~ArrayReader();

  uint32_t version() const { return version_; }

  template <class T>
  std::vector<T> read(const std::string& name, uint64_t first, uint64_t count) const {
    std::vector<T> values(count);
    read_into(name, sizeof(T), first, count, values.data());
    return values;
  }
  template <class T>
  std::vector<T> read(const std::string& name) const {
    return read<T>(name, 0, size(name));
  }
  std::vector<std::string> read_strings(const std::string& name) const;
  std::string read_string(const std::string& name, uint64_t position) const;
  bool has(const std::string& name) const;
  bool has_strings(const std::string& name) const { return has(name + "_offsets"); }

 private:
  uint64_t size(const std::string& name) const;
  void read_into(const std::string& name, size_t width, uint64_t first, uint64_t count,
                 void* values) const;

  struct Handles;
  std::filesystem::path path_;
  uint32_t version_ = 0;
  std::unique_ptr<Handles> handles_;
};

}  // namespace magnet
