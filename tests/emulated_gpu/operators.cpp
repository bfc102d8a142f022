// Any operator on the device runs the CPU's kernel over the same memory, after CUDA's own checks.

#include <ATen/ATen.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include <set>

#include "emulated_gpu/cuda_kernels.h"
#include "emulated_gpu/ledger.h"
#include "emulated_gpu/memory.h"

namespace magnet::emulated {
namespace {

using torch::jit::Stack;

// Those that give the host a value, or a result whose size depends on the values.
bool waits(const std::string& name, const Call& call) {
  static const std::set<std::string> kAlways = {"aten::_local_scalar_dense",
                                                "aten::_unique",
                                                "aten::_unique2",
                                                "aten::bincount",
                                                "aten::equal",
                                                "aten::masked_select",
                                                "aten::nonzero",
                                                "aten::unique_consecutive",
                                                "aten::unique_dim"};
  if (name == "aten::repeat_interleave") return call["output_size"].isNone();
  if (name == "aten::index" || name == "aten::_index_put_impl_") {
    return std::ranges::any_of(call["indices"].toOptionalTensorVector(), [](const auto& index) {
      return index && index->defined() && index->scalar_type() == at::kBool;
    });
  }
  return kAlways.contains(name);
}

bool reads(const std::string& name, const c10::Argument& argument) {
  static const std::set<std::string> kOverwriting = {"aten::fill_", "aten::normal_",
                                                     "aten::uniform_", "aten::zero_"};
  return !argument.is_out() && !(argument.name() == "self" && kOverwriting.contains(name));
}

// One call of an operator, moved to the host and back.
class Launch {
 public:
  Launch(const c10::OperatorHandle& op, Stack given)
      : op_(op), schema_(op.schema()), given_(std::move(given)) {
    for (size_t i = 0; i < given_.size(); ++i) {
      values_.push_back(value_on_host(given_[i], schema_.arguments()[i]));
    }
  }

  void run(Stack& results) {
    static const CudaKernels kKernels = [] {
      CudaKernels all = attention_kernels();
      all.merge(layer_kernels());
      return all;
    }();
    const c10::OptionalDeviceGuard guard(device_);
    const Call call(schema_, values_);
    if (waits(schema_.name(), call)) wait_for_device(schema_.name());
    if (const auto own = kKernels.find(schema_.name()); own != kKernels.end()) {
      values_ = own->second(call);
    } else {
      op_.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &values_);
    }
    for (const auto& [tensor, view] : written_) {
      if (tensor.sizes() != view.sizes()) {
        const at::Tensor grown = view.clone();
        host_view(tensor.resize_(grown.sizes())).copy_(grown);
      }
      note_write(tensor.const_data_ptr());
    }
    for (size_t i = 0; i < values_.size(); ++i) results.push_back(result(i));
  }

 private:
  c10::IValue value_on_host(const c10::IValue& value, const c10::Argument& argument) {
    if (value.isTensor()) return tensor_on_host(value.toTensor(), argument);
    if (value.isTensorList()) {
      std::vector<at::Tensor> tensors = value.toTensorVector();
      for (at::Tensor& tensor : tensors) tensor = tensor_on_host(tensor, argument);
      return tensors;
    }
    if (value.isOptionalTensorList()) {
      c10::List<std::optional<at::Tensor>> tensors;
      for (const auto& tensor : value.toOptionalTensorVector()) {
        tensors.push_back(tensor ? std::optional(tensor_on_host(*tensor, argument)) : tensor);
      }
      return tensors;
    }
    if (!value.isDevice()) return value;
    device_ = value.toDevice();
    return at::Device(at::kCPU);
  }

  at::Tensor tensor_on_host(const at::Tensor& tensor, const c10::Argument& argument) {
    const c10::AliasInfo* alias = argument.alias_info();
    TORCH_CHECK(alias == nullptr || alias->isWrite(), schema_.name(), " is a view, not emulated");
    // A single number may stay on the host.
    if (!tensor.defined() || (tensor.is_cpu() && tensor.dim() == 0 && alias == nullptr)) {
      return tensor;
    }
    TORCH_CHECK(tensor.is_cuda() && tensor.device() == device_.value_or(tensor.device()),
                "Expected all tensors to be on the same device, but ", argument.name(), " of ",
                schema_.name(), " is on ", tensor.device());
    device_ = tensor.device();
    if (reads(schema_.name(), argument)) check_read(tensor, schema_.name());
    at::Tensor view = host_view(tensor);
    if (alias != nullptr) written_.emplace_back(tensor, view);
    return view;
  }

  c10::IValue result(size_t i) const {
    if (const c10::AliasInfo* alias = schema_.returns()[i].alias_info()) {
      for (size_t at = 0; at < given_.size(); ++at) {
        const c10::AliasInfo* own = schema_.arguments()[at].alias_info();
        if (own != nullptr && *own == *alias) return given_[at];
      }
    }
    TORCH_CHECK(!values_[i].isTensorList(), schema_.name(), " gives a list, not emulated");
    return values_[i].isTensor() ? device_copy(values_[i].toTensor()) : values_[i];
  }

  const c10::OperatorHandle& op_;
  const c10::FunctionSchema& schema_;
  Stack given_;
  Stack values_;  // the arguments, and then the results
  std::optional<at::Device> device_;
  std::vector<std::pair<at::Tensor, at::Tensor>> written_;  // each with the host's view of it
};

void run_on_host(const c10::OperatorHandle& op, Stack* stack) {
  const DeviceWork work;
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  record([](Usage& used) { ++used.operators; });
  Launch(op, torch::jit::pop(*stack, op.schema().arguments().size())).run(*stack);
}

constexpr c10::DispatchKeySet kCudaKeys(c10::DispatchKey::CUDA);

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> type,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> device,
                 std::optional<bool> pinned, std::optional<at::MemoryFormat> format) {
  TORCH_CHECK(!pinned.value_or(false), "Only dense CPU tensors can be pinned");
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_generic(sizes, device_allocator(), kCudaKeys,
                                   c10::dtype_or_default(type), format);
}

at::Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides,
                         std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                         std::optional<at::Device> device, std::optional<bool> /*pinned*/) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(sizes, strides, device_allocator(), kCudaKeys,
                                           c10::dtype_or_default(type));
}

// Only for results that are about to be written: a tensor that grows loses its content.
// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the signature is ATen's
const at::Tensor& resize(const at::Tensor& tensor, at::IntArrayRef sizes,
                         std::optional<at::MemoryFormat> /*format*/) {
  if (tensor.sizes() == sizes) return tensor;
  const c10::DeviceGuard guard(tensor.device());
  tensor.unsafeGetTensorImpl()->set_sizes_contiguous(sizes);
  const size_t bytes = (tensor.storage_offset() + tensor.numel()) * tensor.itemsize();
  if (bytes > tensor.storage().nbytes()) {
    tensor.storage().set_data_ptr_noswap(device_allocator()->allocate(bytes));
    tensor.storage().set_nbytes(bytes);
  }
  return tensor;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

at::Tensor& copy(at::Tensor& to, const at::Tensor& from, bool non_blocking) {
  if (to.numel() == 0) return to;
  const DeviceWork work;
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  if (to.is_cuda() && from.is_cuda()) {
    TORCH_CHECK(to.device() == from.device(), "a copy between GPUs: each rank has one");
  } else if (!non_blocking || !is_pinned_address((to.is_cpu() ? to : from).storage().data())) {
    wait_for_device("a blocking or unpinned copy");
  } else {
    TORCH_CHECK(to.is_cuda(), "the host could read this copy before it has arrived");
  }
  record([&](Usage& used) {
    ++used.operators;
    if (from.is_cpu()) used.uploaded_bytes += to.nbytes();
  });
  check_read(from, "a copy");
  host_view(to).copy_(host_view(from));
  note_write(to.const_data_ptr());
  return to;
}

TORCH_LIBRARY_IMPL(_, CUDA, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&run_on_host>());
}

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("resize_", resize);
  library.impl("copy_", copy);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  library.impl("unfold", at::native::unfold);
  // These also have a form that is composed of other operators, which would win over the fallback.
  for (const char* name : {"mse_loss", "native_layer_norm"}) {
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<&run_on_host>());
  }
}

}  // namespace
}  // namespace magnet::emulated
