#include "data/store/output_folder.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/log.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

// Tells our folder of receipts from a user's folder of the same name.
constexpr std::string_view kMarkerName = "magnet-preprocess";
constexpr std::array kReports = {kSkippedName, kRecoveredName, kNoSemanticGraphName,
                                 kLostPairsName};

bool holds_result_of(const fs::path& folder, uint64_t recipe) {
  try {
    const Manifest manifest = read_manifest(folder);
    if (manifest.recipe != recipe) {
      log_info("{} was made from other sources or options, or by another build: updating it",
               folder.string());
      return false;
    }
    for (const FileEntry& file : manifest.files()) check_bytes(folder, file);
  } catch (const InputError&) {
    log_info("{} is damaged or of another version: repairing it", folder.string());
    return false;
  }
  return std::ranges::all_of(kReports, [&](auto name) { return fs::exists(folder / name); });
}

void refuse_files_in_the_way(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const bool shard =
        name.ends_with(".h5") && (name.starts_with("graphs-") || name.starts_with("pairs-"));
    // An empty folder of receipts is what a run leaves if it is killed at once.
    const bool receipts = name == kUnfinishedName && !(entry.is_directory() && fs::is_empty(entry));
    if (shard || receipts || name == kManifestName || name == kIndexName ||
        std::ranges::count(kReports, name) > 0) {
      throw InputError("{} is in the way, and {} is not a data set: choose another --out",
                       entry.path().string(), folder.string());
    }
  }
}

}  // namespace

// Keeps a second run out, on the file systems that have locks.
class OutputFolder::Lock {
 public:
  explicit Lock(const fs::path& folder)
      : descriptor_(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      ::close(descriptor_);
      throw InputError("another `magnet preprocess` is writing {}: wait for it to end",
                       folder.string());
    }
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { ::close(descriptor_); }

 private:
  int descriptor_;
};

OutputFolder::OutputFolder(fs::path path, uint64_t recipe, Communicator& ranks)
    : path_(std::move(path)) {
  if (ranks.rank() == 0) claim(recipe);
  ranks.broadcast(&up_to_date_, sizeof(up_to_date_), 0);
  if (up_to_date_) return;
  read_receipts();
  ranks.barrier();
}

OutputFolder::~OutputFolder() = default;

void OutputFolder::claim(uint64_t recipe) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) throw InputError("cannot create the folder {}: {}", path_.string(), error.message());
  lock_ = std::make_unique<Lock>(path_);
  const bool finished = is_manifest(path_ / kManifestName);
  if (!finished && !fs::exists(receipts() / kMarkerName)) refuse_files_in_the_way(path_);
  up_to_date_ = finished && holds_result_of(path_, recipe);
  if (up_to_date_) return;
  fs::create_directory(receipts(), error);
  if (error) throw InputError("cannot write in {}: {}", path_.string(), error.message());
  fs::create_directory(receipts() / kMarkerName);
  if (finished) publish_file(path_ / kManifestName, receipts() / kManifestName);
}

void OutputFolder::read_receipts() {
  if (!fs::exists(receipts())) {
    throw InputError("this rank cannot see {}: --out must be on a file system that all ranks share",
                     receipts().string());
  }
  // A record that cannot be read only means that its files are made again.
  const auto if_readable = [](const auto& read) {
    try {
      read();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  };
  if_readable([&] {
    for (const FileEntry& file : read_manifest_file(receipts() / kManifestName).files()) {
      earlier_[file.name] = file;
    }
  });
  for (const fs::directory_entry& receipt : fs::directory_iterator(receipts())) {
    if (!receipt.path().string().ends_with(".h5.json")) continue;
    if_readable([&] {
      const FileEntry file = Json::parse(read_file(receipt));
      earlier_[file.name] = file;
    });
  }
}

std::optional<FileEntry> OutputFolder::kept(const std::string& name, uint64_t recipe) const {
  const auto earlier = earlier_.find(name);
  if (earlier == earlier_.end() || earlier->second.recipe != recipe) return std::nullopt;
  try {
    check_bytes(path_, earlier->second);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return earlier->second;
}

FileEntry OutputFolder::write(const std::string& name, uint64_t recipe, uint64_t count,
                              const ArrayImage& image) const {
  FileEntry file{name, count, image.bytes.size(), hash_bytes(image.bytes), image.content, recipe};
  // The receipt comes first, so that no file of ours is ever without one.
  write_atomically(receipts() / (name + ".json"), Json(file).dump());
  write_atomically(path_ / name, image.bytes);
  return file;
}

void OutputFolder::finish(const Manifest& manifest) const {
  std::set<std::string> current;
  for (const FileEntry& file : manifest.files()) current.insert(file.name);
  for (const auto& [name, file] : earlier_) {
    if (!current.contains(name)) fs::remove(path_ / name);
    fs::remove(path_ / (name + ".partial"));
  }
  write_manifest(path_, manifest);
  std::vector<fs::path> records;
  for (const fs::directory_entry& record : fs::directory_iterator(receipts())) {
    const std::string name = record.path().filename();
    if (name == kManifestName || name == kMarkerName ||
        name.find(".h5.json") != std::string::npos) {
      records.push_back(record);
    }
  }
  for (const fs::path& record : records) fs::remove(record);
  if (fs::is_empty(receipts())) fs::remove(receipts());
}

}  // namespace magnet
