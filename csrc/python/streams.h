// The order of work on a GPU, across the DLPack interface. Ours all runs on torch's current stream. It needs the GIL.
#pragma once

#include "python/gil.h"
#include "tensor/dtype.h"

namespace tdx::python {

// The `stream` to pass to this producer's __dlpack__.
py::object stream_to_request(py::handle producer);

// Makes our work so far on `device` safe to read from `stream`, the argument of our own __dlpack__.
void hand_over_to_stream(Device device, py::handle stream);

}  // namespace tdx::python
