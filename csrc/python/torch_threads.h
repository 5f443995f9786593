// torch's team of threads, which is already awake and follows torch.set_num_threads.
#pragma once

#include "tensor/walk.h"

namespace tdx::python {

// Null if torch is not loaded or too old to share its team, and in a forked child, where the team is gone.
// It needs the GIL, and its result doesn't.
ForRanges torch_threads();

}  // namespace tdx::python
