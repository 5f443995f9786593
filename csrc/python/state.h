// Checkpoints as dicts that JSON can hold. These need the GIL.
#pragma once

#include "pipeline/engine/checkpoint.h"
#include "python/gil.h"

namespace tdx::python {

py::dict from_checkpoint(const Checkpoint& checkpoint);
Checkpoint to_checkpoint(py::handle state);

}  // namespace tdx::python
