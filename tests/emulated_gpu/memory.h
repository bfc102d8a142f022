#pragma once

// Device memory is the host's, under addresses that fault if the host uses them. It starts out as
// bytes of 0xff, which are NaN in any real type and -1 as an index.

#include <ATen/core/Tensor.h>

namespace magnet::emulated {

// Counts against the device's memory while it lives, and throws as CUDA does if there is no room.
class Reservation {
 public:
  explicit Reservation(size_t bytes);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  int64_t bytes() const { return bytes_; }

 private:
  int64_t bytes_;
};

c10::Allocator* device_allocator();
c10::Allocator* pinned_allocator();

bool is_pinned_address(const void* address);

// Where the bytes at a device address really are.
void* host_address(const void* address);

// A CPU tensor over the same bytes, which must not outlive `tensor`.
at::Tensor host_view(const at::Tensor& tensor);

// A copy of a CPU tensor on the current device.
at::Tensor device_copy(const at::Tensor& tensor);

// Reading memory to which nothing has been written is an error. Once a part of an allocation is
// written, only its first content gives the rest away.
void note_write(const void* address);
void check_read(const at::Tensor& tensor, std::string_view reader);

}  // namespace magnet::emulated
