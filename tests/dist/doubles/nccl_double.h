#pragma once

#include <mpi.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <string>
#include <vector>

// A stand-in for NCCL and a CUDA stream, over MPI. As with a non-blocking communicator, a call
// stays in progress for a few polls, its kernel reaches the stream only then, and its result
// arrives only when every rank has made the call. A call that NCCL forbids fails the test.
//
// MPI belongs to the main thread, so the stream moves only when that thread asks about an event.

struct FakeStream {
  std::deque<std::function<void()>> queued;
  MPI_Request kernel = MPI_REQUEST_NULL;
  int launched = 0;
  int finished = 0;
};

enum class Fault : uint8_t {
  none,
  no_id,             // ncclGetUniqueId fails
  init_stalls,       // the communicator never becomes ready
  call_refused,      // a collective fails at once
  stalls,            // this rank's kernel never starts, so that the others wait too
  peer_lost,         // the kernel hangs, and an asynchronous error appears
  peer_lost_at_end,  // the kernel gives up, leaving an idle stream and an asynchronous error
  device_failed,     // the stream reports an error
};

struct NcclDouble {
  Fault fault = Fault::none;
  std::vector<std::string> calls;
  FakeStream stream;
  int live_events = 0;
  std::shared_future<void> abort_returns;  // if set, ncclCommAbort waits for it
};

NcclDouble& nccl_double();

// Safe while a communicator's thread is running.
void inject(Fault fault);
