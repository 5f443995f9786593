// Python callables that run in worker processes. torchdataxx/_processes.py starts those, and does the pickling.
#pragma once

#include <functional>

#include "item/transform.h"

namespace tdx::python {

// Pickles the callable of `transform` now, and needs the GIL. Each proxy does what `transform` does, on processes of
// its own. It takes the GIL only to start one, and for values that only Python knows.
std::function<TransformPtr()> proxy_maker(const Transform& transform, int64_t processes);

// A worker process's whole life. It is called without the GIL.
void serve_parent(int descriptor, int parent);

}  // namespace tdx::python
