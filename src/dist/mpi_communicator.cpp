#include "dist/mpi_communicator.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "dist/activity.h"

namespace magnet {
namespace {

// MPI counts are ints, so larger buffers travel in pieces.
constexpr size_t kLargestCount = size_t{1} << 27;

MPI_Datatype datatype_of(Element element) {
  if (element == Element::float32) return MPI_FLOAT;
  return element == Element::float64 ? MPI_DOUBLE : MPI_INT64_T;
}

template <class Call>
void in_pieces(void* data, size_t count, size_t element_bytes, Call call) {
  stop_if_any_rank_signalled();
  const Waiting waiting;
  for (size_t done = 0; done < count; done += kLargestCount) {
    call(static_cast<char*>(data) + done * element_bytes,
         static_cast<int>(std::min(kLargestCount, count - done)));
  }
}

}  // namespace

void check_mpi(int status, std::string_view call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw std::runtime_error(fmt::format("{} failed: {}", call, text.data()));
}

MpiCommunicator::MpiCommunicator(MPI_Comm ranks) : ranks_(ranks) {
  check_mpi(MPI_Comm_rank(ranks_, &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(ranks_, &size_), "MPI_Comm_size");
}

void MpiCommunicator::all_reduce(void* data, size_t count, Element element) {
  in_pieces(data, count, element == Element::float32 ? 4 : 8, [&](void* piece, int length) {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, piece, length, datatype_of(element), MPI_SUM, ranks_),
              "MPI_Allreduce");
  });
}

void MpiCommunicator::broadcast(void* data, size_t bytes, int root) {
  in_pieces(data, bytes, 1, [&](void* piece, int length) {
    check_mpi(MPI_Bcast(piece, length, MPI_BYTE, root, ranks_), "MPI_Bcast");
  });
}

void MpiCommunicator::barrier() {
  stop_if_any_rank_signalled();
  const Waiting waiting;
  check_mpi(MPI_Barrier(ranks_), "MPI_Barrier");
}

}  // namespace magnet
