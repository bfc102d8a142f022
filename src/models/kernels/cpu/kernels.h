#pragma once

// The CPU kernels, free of LibTorch. Each runs on one thread. Activations have the stored type
// (bf16, fp32 or fp64); weights and sums have the real type, which is fp32 for bf16.

#include <cstdint>
#include <span>

namespace magnet {

// Working space, aligned to 64 bytes. It lasts until the calling thread asks again.
void* thread_scratch(int64_t bytes);

// One head of one segment. Each pointer is at the head's first value, and rows are `stride` values
// apart. Only the backward pass uses the gradients.
struct HeadTask {
  int64_t queries = 0;
  int64_t keys = 0;
  int64_t size = 0;
  int64_t stride = 0;
  double scale = 1;
  const void* q = nullptr;
  const void* k = nullptr;
  const void* v = nullptr;
  const void* key_counts = nullptr;  // [keys], real; null for ones
  void* out = nullptr;
  void* log_sums = nullptr;  // [queries], real; null if no backward pass follows
  const void* d_out = nullptr;
  void* d_q = nullptr;
  void* d_k = nullptr;
  void* d_v = nullptr;
  bool adds = false;  // to the gradients, instead of replacing them
  // Forward only: which rows of q, and of k and v, take part. They ascend. Null for the first ones.
  const int64_t* query_rows = nullptr;
  const int64_t* key_rows = nullptr;
};

// y = x Wᵀ + b for x [rows, in] and W [out, in], with or without a ReLU. Rows of y and d_y are
// `y_stride` values apart. The gradients of W and b are added to.
struct LinearTask {
  int64_t rows = 0;
  int64_t in = 0;
  int64_t out = 0;
  int64_t y_stride = 0;
  const void* x = nullptr;
  const void* weight = nullptr;  // real
  const void* bias = nullptr;    // real, or null
  bool relu = false;
  void* y = nullptr;
  const void* d_y = nullptr;
  void* d_x = nullptr;
  void* d_weight = nullptr;  // real
  void* d_bias = nullptr;    // real, or null
};

// A GRU cell after its two products, [rows, 3 * width]. Row i of the input side goes with row
// `sources[i]` of the hidden side and of the state, whose gradients are added to.
struct GruTask {
  int64_t rows = 0;
  int64_t width = 0;
  const int64_t* sources = nullptr;
  const void* input_side = nullptr;
  const void* hidden_side = nullptr;
  const void* state = nullptr;
  void* out = nullptr;
  const void* d_out = nullptr;
  void* d_input_side = nullptr;
  void* d_hidden_side = nullptr;
  void* d_state = nullptr;
};

// read = softmax(nodes · query) nodes, for one set of [rows, width].
struct ReadoutTask {
  int64_t rows = 0;
  int64_t width = 0;
  const void* nodes = nullptr;
  const void* query = nullptr;  // real, as are all the rest but d_nodes
  void* weights = nullptr;      // [rows]
  void* read = nullptr;
  const void* d_read = nullptr;
  void* d_query = nullptr;
  void* d_nodes = nullptr;
};

// peaks[s, j] = the largest (x Wᵀ)[i, j] over the rows i of set s, and `places` that i. The
// backward pass adds to the gradients that are not null, for the columns [first, first + columns).
struct PeakTask {
  int64_t sets = 0;
  int64_t in = 0;
  int64_t out = 0;
  const int32_t* offsets = nullptr;  // [sets + 1], rows of x
  const void* x = nullptr;
  const void* weight = nullptr;  // real, as are all the rest
  void* peaks = nullptr;
  void* places = nullptr;  // counted from the set's first row
  int64_t first = 0;
  int64_t columns = 0;
  const void* d_peaks = nullptr;
  void* d_x = nullptr;
  void* d_weight = nullptr;
};

// table += Sᵀ rows for a sparse S (CSR), all real. With `d_weights`, also the gradient of the
// entries of S, for which `values` is the table itself.
struct ScatterTask {
  int64_t rows = 0;
  int64_t width = 0;
  const int32_t* offsets = nullptr;
  const int32_t* columns = nullptr;
  const void* weights = nullptr;
  const void* from = nullptr;
  void* table = nullptr;  // or null
  const void* values = nullptr;
  void* d_weights = nullptr;
};

// out = plus + S from for a sparse S (CSR), and zero wherever `gate` is not positive.
struct SpreadTask {
  int64_t rows = 0;
  int64_t width = 0;
  const int32_t* offsets = nullptr;  // null for an S of zeros
  const int32_t* columns = nullptr;
  const void* weights = nullptr;
  const void* from = nullptr;
  const void* plus = nullptr;  // or null, as is the next
  const void* gate = nullptr;
  void* out = nullptr;
};

// out[i] = plus[i] + scale · x[i] · the `width` values of `tape` from places[i] on.
struct BlendTask {
  int64_t rows = 0;
  int64_t width = 0;
  const void* plus = nullptr;  // or null
  const void* x = nullptr;
  double scale = 1;
  const void* tape = nullptr;  // null for ones
  const int32_t* places = nullptr;
  void* out = nullptr;
};

// Layer normalisation of [rows, width]. The gradients of the weight and the bias are added to.
struct NormTask {
  static constexpr double kEpsilon = 1e-5;  // at::layer_norm's

  int64_t rows = 0;
  int64_t width = 0;
  const void* x = nullptr;
  const void* weight = nullptr;  // real, as are the next two
  const void* bias = nullptr;
  void* moments = nullptr;  // [rows, 2]: the mean, and one over the deviation
  void* y = nullptr;
  const void* d_y = nullptr;
  void* d_x = nullptr;
  void* d_weight = nullptr;  // real, as is the next
  void* d_bias = nullptr;
};

// out[i] = Σ ReLU(ends[i, :width] + ends[j, width:] + by_type[t]) over the edges j → i of type t,
// for the rows [first, first + rows). The gradients are added to, also in the rows j.
struct MessageTask {
  int64_t first = 0;
  int64_t rows = 0;
  int64_t width = 0;
  const int32_t* offsets = nullptr;
  const int32_t* sources = nullptr;
  const int32_t* types = nullptr;
  const void* ends = nullptr;
  const void* by_type = nullptr;  // real
  void* out = nullptr;
  const void* d_out = nullptr;
  void* d_ends = nullptr;     // real
  void* d_by_type = nullptr;  // real
};

// out = [messages, states - means] for the rows of two graphs. A row's mean is that of the other
// graph's states, weighted by the softmax of `scale` times their cosines with its own.
struct ContrastTask {
  static constexpr double kLeastSquaredLength = 1e-12;
  struct Side {
    int64_t first = 0;
    int64_t rows = 0;
  };

  Side sides[2];
  int64_t width = 0;
  double scale = 1;
  const void* messages = nullptr;
  const void* states = nullptr;
  void* units = nullptr;  // the states at length one
  void* means = nullptr;
  void* log_sums = nullptr;  // real, one a row
  void* out = nullptr;
  const void* d_out = nullptr;
  void* d_messages = nullptr;
  void* d_states = nullptr;
  void* d_units = nullptr;  // working space, as is the next
  void* d_means = nullptr;
};

struct TypedKernels {
  void (*attention)(const HeadTask&);
  void (*attention_backward)(const HeadTask&);
  void (*linear)(const LinearTask&);
  void (*linear_input_gradient)(const LinearTask&);
  void (*linear_weight_gradient)(const LinearTask&);
  void (*peaks)(const PeakTask&);
  void (*peaks_backward)(const PeakTask&);
  void (*gru)(const GruTask&);
  void (*gru_backward)(const GruTask&);
  void (*readout)(const ReadoutTask&);
  void (*readout_backward)(const ReadoutTask&);
  void (*scatter)(const ScatterTask&);
  void (*spread)(const SpreadTask&);
  void (*blend)(const BlendTask&);
  void (*norm)(const NormTask&);
  void (*norm_backward)(const NormTask&);
  void (*messages)(const MessageTask&);
  void (*messages_backward)(const MessageTask&);
  void (*contrast)(const ContrastTask&);
  void (*contrast_backward)(const ContrastTask&);
};

// The same source, compiled for one instruction set.
struct CpuKernels {
  const char* name;
  TypedKernels bf16;
  TypedKernels fp32;
  TypedKernels fp64;
};

extern const TypedKernels kAmxKernels, kAvx512Bf16Kernels;  // for bf16 alone
extern const CpuKernels kAvx512Kernels;
extern const CpuKernels kAvx2Kernels;
extern const CpuKernels kPortableKernels;

// Those that this processor can run, fastest first.
std::span<const CpuKernels* const> supported_cpu_kernels();

// The set in use: the fastest, unless a test or a benchmark assigns another.
const CpuKernels*& chosen_cpu_kernels();

}  // namespace magnet
