#include "dist/world.h"

#include <unistd.h>

#include <chrono>
#include <thread>

#include "base/log.h"
#include "base/stopwatch.h"
#include "dist/launcher.h"
#include "dist/mpi_communicator.h"

namespace magnet {
namespace {

constexpr double kSecondsToAwaitOtherFailures = 3;
constexpr unsigned kMostSecondsToFail = 30;
constexpr unsigned kMostSecondsToStartOrLeave = 900;

// MPI may hang on a broken network in starting and in leaving, when no watchdog is there to notice.
// SIGALRM then ends the process. An earlier, running alarm stays as it is.
class Alarm {
 public:
  explicit Alarm(unsigned seconds) : earlier_(::alarm(seconds)) {
    if (earlier_ != 0) ::alarm(earlier_);
  }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() {
    if (earlier_ == 0) ::alarm(0);
  }

 private:
  unsigned earlier_;
};

bool all_ranks_arrive(MPI_Comm ranks) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (MPI_Ibarrier(ranks, &request) != MPI_SUCCESS) return false;
  for (const Stopwatch waited; waited.seconds() < kSecondsToAwaitOtherFailures;) {
    int arrived = 0;
    if (MPI_Test(&request, &arrived, MPI_STATUS_IGNORE) != MPI_SUCCESS) return false;
    if (arrived != 0) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

}  // namespace

struct World::Mpi {
  // Failing ranks meet here, where they cannot be matched with a healthy rank's collective.
  MPI_Comm failures = MPI_COMM_NULL;
};

World::World() {
  if (!started_by_launcher()) {
    refuse_unconnected_slurm_tasks();
    communicator_ = std::make_unique<SoloCommunicator>();
    return;
  }
  const Alarm alarm(kMostSecondsToStartOrLeave);
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  mpi_ = std::make_unique<Mpi>();
  check_mpi(MPI_Comm_dup(MPI_COMM_WORLD, &mpi_->failures), "MPI_Comm_dup");
  communicator_ = std::make_unique<MpiCommunicator>(MPI_COMM_WORLD);

  MPI_Comm machine = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine),
            "MPI_Comm_split_type");
  const MpiCommunicator neighbours(machine);
  local_rank_ = neighbours.rank();
  local_size_ = neighbours.size();
  MPI_Comm_free(&machine);
  if (communicator_->rank() != 0) mute_log();
}

World::~World() = default;

void World::finish() {
  if (!mpi_) return;
  const Alarm alarm(kMostSecondsToStartOrLeave);
  MPI_Finalize();
  mpi_.reset();
}

void World::fail(std::string_view message, int status) {
  const int rank = communicator_->rank();
  if (mpi_) ::alarm(kMostSecondsToFail);
  if (!mpi_ || all_ranks_arrive(mpi_->failures)) {
    log_info("magnet: {}", message);
    finish();
    return;
  }
  fmt::print(stderr, "magnet: rank {}: {}\n", rank, message);
  MPI_Abort(MPI_COMM_WORLD, status);
}

}  // namespace magnet
