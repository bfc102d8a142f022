#include "data/store/array_file.h"

#include <hdf5.h>
#include <highfive/H5Utility.hpp>
#include <highfive/highfive.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "base/error.h"
#include "base/hash.h"

namespace magnet {
namespace {

// A read inflates whole chunks, so they are about the size of a few fragments.
constexpr size_t kChunkElements = 4096;
constexpr unsigned kDeflateLevel = 1;
constexpr size_t kImageGrowthBytes = size_t{1} << 20;

// Most builds of HDF5 are not thread-safe.
std::mutex hdf5_mutex;

// Held around every use of HDF5. Its errors reach us as exceptions, so it need not print them.
struct Hdf5Turn {
  std::scoped_lock<std::mutex> lock{hdf5_mutex};
  HighFive::SilenceHDF5 silence;
};

// A setting that HighFive has no class for.
struct Property {
  std::function<herr_t(hid_t)> set;

  void apply(hid_t list) const {
    if (set(list) < 0) throw std::runtime_error("HDF5 refused a setting");
  }
};

HighFive::DataType unsigned_type(size_t width) {
  if (width == sizeof(uint8_t)) return HighFive::create_datatype<uint8_t>();
  if (width == sizeof(uint32_t)) return HighFive::create_datatype<uint32_t>();
  return HighFive::create_datatype<uint64_t>();
}

// Without times, equal arrays make equal files.
const Property kWithoutTimes{[](hid_t list) { return H5Pset_obj_track_times(list, false); }};

// Has HDF5 keep a file's bytes in `image`, where they stay once it is closed. H5Fget_file_image
// would copy them earlier, but before HDF5 2 it leaves the superblock with a wrong checksum.
herr_t keep_in(std::string& image, hid_t access) {
  H5FD_file_image_callbacks_t calls = {};
  calls.image_realloc = [](void* /*old*/, size_t size, H5FD_file_image_op_t, void* kept) -> void* {
    auto& bytes = *static_cast<std::string*>(kept);
    try {
      bytes.resize(size);
    } catch (const std::bad_alloc&) {
      return nullptr;  // must not be thrown through C
    }
    return bytes.data();
  };
  calls.image_free = [](void*, H5FD_file_image_op_t, void*) -> herr_t { return 0; };
  calls.udata_copy = [](void* kept) { return kept; };
  calls.udata_free = [](void*) -> herr_t { return 0; };
  calls.udata = &image;
  return H5Pset_file_image_callbacks(access, &calls);
}

std::string image_of(const std::function<void(HighFive::File&)>& fill) {
  std::string image;
  ssize_t size = 0;
  {
    HighFive::FileAccessProps access;
    access.add(HighFive::FileVersionBounds(H5F_LIBVER_V18, H5F_LIBVER_V18));
    access.add(
        Property{[](hid_t list) { return H5Pset_fapl_core(list, kImageGrowthBytes, false); }});
    access.add(Property{[&](hid_t list) { return keep_in(image, list); }});
    HighFive::FileCreateProps creation;
    creation.add(kWithoutTimes);
    // HDF5 looks for a file of this name, and there can be none.
    HighFive::File file("/dev/null/image", HighFive::File::Truncate, creation, access);
    fill(file);
    file.flush();
    size = H5Fget_file_image(file.getId(), nullptr, 0);
  }
  if (size <= 0) throw std::runtime_error("HDF5 could not lay out a shard");
  image.resize(size);
  return image;
}

template <class Read>
auto naming_faults(const std::filesystem::path& path, const Read& read) {
  const Hdf5Turn turn;
  try {
    return read();
  } catch (const HighFive::Exception& error) {
    throw InputError("{} is damaged ({}): copy it again, or rerun `magnet preprocess`",
                     path.string(), error.what());
  }
}

}  // namespace

void ArrayWriter::add_strings(const std::string& name, const std::vector<std::string>& strings) {
  std::string bytes;
  std::vector<uint64_t> offsets = {0};
  for (const std::string& text : strings) {
    bytes += text;
    offsets.push_back(bytes.size());
  }
  arrays_.push_back({name + "_bytes", 1, std::move(bytes)});
  add(name + "_offsets", offsets);
}

ArrayImage ArrayWriter::finish() const {
  uint64_t content = 0;
  for (const Array& array : arrays_) {
    content = hash_bytes(array.bytes, hash_bytes(array.name, content));
  }
  const Hdf5Turn turn;
  const auto fill = [&](HighFive::File& file) {
    file.createAttribute("version", kDataFormatVersion);
    for (const Array& array : arrays_) {
      const size_t count = array.bytes.size() / array.width;
      HighFive::DataSetCreateProps storage;
      storage.add(kWithoutTimes);
      if (count > 0) {
        storage.add(HighFive::Chunking({std::min(count, kChunkElements)}));
        storage.add(HighFive::Shuffle());
        storage.add(HighFive::Deflate(kDeflateLevel));
        storage.add(Property{H5Pset_fletcher32});
      }
      const HighFive::DataType type = unsigned_type(array.width);
      auto stored = file.createDataSet(array.name, HighFive::DataSpace({count}), type, storage);
      if (count > 0) stored.write_raw(array.bytes.data(), type);
    }
  };
  return {image_of(fill), content};
}

// Keeps the chunk in which the last read ended. A call of HDF5 costs as much as inflating a chunk,
// and fragments are often read in order.
class OpenArray {
 public:
  explicit OpenArray(HighFive::DataSet array)
      : array_(std::move(array)), size_(array_.getElementCount()) {}

  uint64_t size() const { return size_; }

  void read(size_t width, uint64_t first, uint64_t count, char* values) {
    if (count > 2 * kChunkElements || first + count > size_) {
      return read_stored(width, first, count, values);
    }
    while (count > 0) {
      const uint64_t start = first / kChunkElements * kChunkElements;
      const uint64_t length = std::min<uint64_t>(kChunkElements, size_ - start);
      if (kept_ != std::pair(start, width)) {
        kept_.reset();
        chunk_.resize(length * width);
        read_stored(width, start, length, chunk_.data());
        kept_ = {start, width};
      }
      const uint64_t some = std::min(count, start + length - first);
      values = std::copy_n(chunk_.data() + (first - start) * width, some * width, values);
      first += some;
      count -= some;
    }
  }

 private:
  void read_stored(size_t width, uint64_t first, uint64_t count, char* values) const {
    array_.select(std::vector<size_t>{first}, std::vector<size_t>{count})
        .read_raw(values, unsigned_type(width));
  }

  HighFive::DataSet array_;
  uint64_t size_;
  std::optional<std::pair<uint64_t, size_t>> kept_;  // the chunk's first element, and their width
  std::vector<char> chunk_;
};

struct ArrayReader::Handles {
  HighFive::File file;
  std::map<std::string, OpenArray> arrays;

  OpenArray& array(const std::string& name) {
    if (const auto open = arrays.find(name); open != arrays.end()) return open->second;
    HighFive::DataSetAccessProps access;
    access.add(HighFive::Caching(/*numSlots=*/1, /*cacheSize=*/0));  // OpenArray keeps its own
    return arrays.emplace(name, file.getDataSet(name, access)).first->second;
  }
};

ArrayReader::ArrayReader(std::filesystem::path path) : path_(std::move(path)) {
  naming_faults(path_, [&] {
    HighFive::FileAccessProps access;
    // Shards never change, and some cluster file systems refuse locks.
    access.add(Property{[](hid_t list) { return H5Pset_file_locking(list, false, true); }});
    HighFive::File file(path_.string(), HighFive::File::ReadOnly, access);
    const auto version = file.getAttribute("version").read<uint32_t>();
    if (version < 1 || version > kDataFormatVersion) {
      throw InputError(
          "{} has format version {}, and this magnet reads versions 1 to {}: update magnet",
          path_.string(), version, kDataFormatVersion);
    }
    version_ = version;
    handles_ = std::make_unique<Handles>(Handles{std::move(file), {}});
  });
}

ArrayReader::~ArrayReader() {
  const Hdf5Turn turn;
  handles_.reset();
}

uint64_t ArrayReader::size(const std::string& name) const {
  return naming_faults(path_, [&] { return handles_->array(name).size(); });
}

void ArrayReader::read_into(const std::string& name, size_t width, uint64_t first, uint64_t count,
                            void* values) const {
  if (count == 0) return;
  naming_faults(
      path_, [&] { handles_->array(name).read(width, first, count, static_cast<char*>(values)); });
}

std::vector<std::string> ArrayReader::read_strings(const std::string& name) const {
  const auto bytes = read<char>(name + "_bytes");
  const auto offsets = read<uint64_t>(name + "_offsets");
  const std::string_view text(bytes.data(), bytes.size());
  std::vector<std::string> strings;
  strings.reserve(offsets.size());
  for (size_t i = 1; i < offsets.size(); ++i) {
    strings.emplace_back(text.substr(offsets[i - 1], offsets[i] - offsets[i - 1]));
  }
  return strings;
}

std::string ArrayReader::read_string(const std::string& name, uint64_t position) const {
  const auto ends = read<uint64_t>(name + "_offsets", position, 2);
  const auto bytes = read<char>(name + "_bytes", ends[0], ends[1] - ends[0]);
  return {bytes.begin(), bytes.end()};
}

bool ArrayReader::has(const std::string& name) const {
  return naming_faults(path_, [&] { return handles_->file.exist(name); });
}

}  // namespace magnet
