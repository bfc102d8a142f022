#include "models/shipped_model.h"

#include <dlfcn.h>
#include <link.h>

#include "base/error.h"

namespace magnet {
namespace {

constexpr const char* kUnderPrefix = "share/magnet/models/general.safetensors";
// The program lies in PREFIX/libexec/magnet/with-torch, and the library in PREFIX/lib.
constexpr int kDeepestFolder = 4;

// The library or the program that holds this code.
std::filesystem::path own_binary() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(static_cast<const void*>(kUnderPrefix), &symbol, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  const bool is_library = object != nullptr && *object->l_name != '\0';
  return std::filesystem::canonical(is_library ? object->l_name : "/proc/self/exe");
}

}  // namespace

std::filesystem::path shipped_model() {
  const std::filesystem::path binary = own_binary();
  std::filesystem::path folder = binary;
  for (int depth = 0; depth < kDeepestFolder; ++depth) {
    folder = folder.parent_path();
    if (std::filesystem::is_regular_file(folder / kUnderPrefix)) return folder / kUnderPrefix;
  }
  throw InputError(
      "the model that ships with magnet is missing: no folder above {} has {}. Install magnet "
      "again, or name a model",
      binary.string(), kUnderPrefix);
}

}  // namespace magnet
