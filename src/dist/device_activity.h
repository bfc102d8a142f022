#pragma once

// A host spins while it waits for its device, so the processor time of long work (activity.h) says
// nothing if that device hangs. These let a watcher of the device vouch for it.

namespace magnet {

bool in_long_work();

// From a question until its answer, long work does not get on.
void note_question_to_device();
void note_answer_from_device();

// Zero if no question is open.
double seconds_without_answer_from_device();

}  // namespace magnet
