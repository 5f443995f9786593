// Survives a crash in C code. espeak-ng overflows buffers on its stack for inputs that no check could list, such as
// the number 98 in Greenlandic.
#pragma once

#include <functional>

namespace tdx::text {

// Installs the signal handlers, or puts back the ones from before. Calls alternate, and don't overlap. Signals from
// anywhere but `run_guarded` go to the handlers from before.
void catch_crashes(bool enabled);

// False if `body` crashed. It is then abandoned, so it must own nothing. It runs on a zeroed stack, where variables
// that it forgets to initialise have the same value on every thread.
bool run_guarded(const std::function<void()>& body);

}  // namespace tdx::text
