#include "emulated_gpu/memory.h"

#include <ATen/ATen.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "emulated_gpu/ledger.h"

namespace magnet::emulated {
namespace {

// No process maps an address with this bit, on x86-64 or on AArch64.
constexpr uintptr_t kDeviceBit = uintptr_t{1} << 55;
// As in PyTorch's caching allocator.
constexpr size_t kBlockBytes = 512;
constexpr int64_t kMegabytesOfAnH100 = 81'000;

void* with_bit_flipped(const void* address) {
  if (address == nullptr) return nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): forging the address is the point
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) ^ kDeviceBit);
}

bool is_device_address(const void* address) {
  return (reinterpret_cast<uintptr_t>(address) & kDeviceBit) != 0;
}

struct Registry {
  std::mutex mutex;
  std::set<const void*> pinned;
  std::map<const void*, bool> is_written;  // by the device address of each allocation

  bool& written_at(const void* address) {
    return std::prev(is_written.upper_bound(address))->second;
  }
};

Registry& registry() {
  static auto* const never_freed = new Registry;  // tensors may outlive main()
  return *never_freed;
}

struct Block {
  explicit Block(size_t size) : room(size) {
    const int64_t bytes = room.bytes();
    if (bytes == 0) return;
    const DeviceWork work;
    void* const data = std::aligned_alloc(kBlockBytes, bytes);
    TORCH_CHECK(data != nullptr, "the host has no memory left for the emulated device");
    address = with_bit_flipped(std::memset(data, 0xff, bytes));
    const std::scoped_lock lock(registry().mutex);
    registry().is_written[address] = false;
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() {
    const DeviceWork work;
    const std::scoped_lock lock(registry().mutex);
    registry().is_written.erase(address);
    std::free(with_bit_flipped(address));
  }

  Reservation room;
  void* address = nullptr;
};

class DeviceAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    auto* const block = new Block(bytes);
    return {block->address, block, [](void* freed) { delete static_cast<Block*>(freed); },
            c10::impl::VirtualGuardImpl(at::kCUDA).getDevice()};
  }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(host_address(to), host_address(from), bytes);
  }
};

class PinnedAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    void* const data = c10::GetDefaultCPUAllocator()->raw_allocate(bytes);
    const std::scoped_lock lock(registry().mutex);
    registry().pinned.insert(data);
    return {data, data, release, at::kCPU};
  }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  static void release(void* data) {
    const std::scoped_lock lock(registry().mutex);
    registry().pinned.erase(data);
    c10::GetDefaultCPUAllocator()->raw_deallocate(data);
  }
};

}  // namespace

int64_t memory_bytes() {
  static const char* const kMegabytes = std::getenv("MAGNET_EMULATED_MB");
  return (kMegabytes == nullptr ? kMegabytesOfAnH100 : std::stoll(kMegabytes)) << 20;
}

Reservation::Reservation(size_t bytes)
    : bytes_((bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes) {
  record([&](Usage& used) {
    TORCH_CHECK_WITH(OutOfMemoryError, used.bytes_in_use + bytes_ <= memory_bytes(),
                     "CUDA out of memory. Tried to allocate ", bytes_, " bytes.");
    used.bytes_in_use += bytes_;
    used.peak_bytes = std::max(used.peak_bytes, used.bytes_in_use);
  });
}

Reservation::~Reservation() {
  record([&](Usage& used) { used.bytes_in_use -= bytes_; });
}

c10::Allocator* device_allocator() {
  static DeviceAllocator allocator;
  return &allocator;
}

c10::Allocator* pinned_allocator() {
  static PinnedAllocator allocator;
  return &allocator;
}

bool is_pinned_address(const void* address) {
  const std::scoped_lock lock(registry().mutex);
  return registry().pinned.contains(address);
}

void* host_address(const void* address) {
  TORCH_CHECK(address == nullptr || is_device_address(address), "the device was given host memory");
  return with_bit_flipped(address);
}

at::Tensor host_view(const at::Tensor& tensor) {
  if (!tensor.defined() || tensor.is_cpu()) return tensor;
  // Resizable, because an operator may grow its result.
  const c10::Storage bytes(c10::Storage::use_byte_size_t(), tensor.storage().nbytes(),
                           c10::DataPtr(host_address(tensor.storage().data()), at::kCPU),
                           c10::GetDefaultCPUAllocator(), /*resizable=*/true);
  return at::empty({0}, tensor.options().device(at::kCPU))
      .set_(bytes, tensor.storage_offset(), tensor.sizes(), tensor.strides());
}

at::Tensor device_copy(const at::Tensor& tensor) {
  if (!tensor.defined()) return tensor;
  at::Tensor copy = at::empty_like(tensor, tensor.options().device(at::kCUDA));
  host_view(copy).copy_(tensor);
  note_write(copy.const_data_ptr());
  return copy;
}

void note_write(const void* address) {
  if (!is_device_address(address)) return;
  const std::scoped_lock lock(registry().mutex);
  registry().written_at(address) = true;
}

void check_read(const at::Tensor& tensor, std::string_view reader) {
  if (!tensor.is_cuda() || tensor.numel() == 0) return;
  const std::scoped_lock lock(registry().mutex);
  TORCH_CHECK(registry().written_at(tensor.const_data_ptr()), reader,
              " reads uninitialised device memory");
}

}  // namespace magnet::emulated
