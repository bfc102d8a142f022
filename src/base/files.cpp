#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>

#include "base/error.h"

namespace magnet {
namespace {

namespace fs = std::filesystem;

std::system_error write_error(int error, const fs::path& path) {
  return {error, std::generic_category(), "cannot write " + path.string()};
}

}  // namespace

std::string read_file(const fs::path& path) {
  if (fs::is_directory(path)) throw InputError("{} is a folder, not a file", path.string());
  std::ifstream file(path, std::ios::binary);
  std::ostringstream content;
  // Copying nothing counts as a failure.
  if (file.peek() != std::ifstream::traits_type::eof()) content << file.rdbuf();
  if (!file || !content)
    throw UnreadableFile("cannot read {}: {}", path.string(), std::strerror(errno));
  return std::move(content).str();
}

void require_place_for(const fs::path& file, const std::vector<fs::path>& in_use) {
  if (file.empty()) return;
  for (const fs::path& other : in_use) {
    if (other.empty() ||
        fs::weakly_canonical(fs::absolute(file)) != fs::weakly_canonical(fs::absolute(other)))
      continue;
    throw InputError("cannot write {}: this command already uses that file", file.string());
  }
  if (!fs::is_directory(fs::absolute(file).parent_path())) {
    throw InputError("cannot write {}: its folder does not exist", file.string());
  }
  if (fs::exists(file) && !fs::is_regular_file(file)) {
    throw InputError("cannot write {}: it is not a regular file", file.string());
  }
}

int flush_to_disk(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const int error = ::fsync(descriptor) == 0 ? 0 : errno;
  ::close(descriptor);
  return error;
}

fs::path partial_path(const fs::path& path) {
  return path.string() + ".partial";
}

void publish_file(const fs::path& temporary, const fs::path& path) {
  if (const int error = flush_to_disk(temporary)) throw write_error(error, path);
  fs::rename(temporary, path);
  // Some network file systems cannot sync a folder; the rename is atomic there all the same.
  flush_to_disk(fs::absolute(path).parent_path());
}

void write_atomically(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  const fs::path temporary = partial_path(path);
  try {
    std::ofstream file(temporary, std::ios::binary);
    if (!file) throw InputError("cannot write {}: {}", path.string(), std::strerror(errno));
    write(file);
    file.close();
    if (!file) throw write_error(errno, path);
    publish_file(temporary, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    throw;
  }
}

void write_atomically(const fs::path& path, std::string_view content) {
  write_atomically(path, [&](std::ostream& file) { file << content; });
}

}  // namespace magnet
