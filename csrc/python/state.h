// A stream's checkpoints as the dicts that users store. These need the GIL.
#pragma once

#include "cwrapxx/base.h"
#include "pipeline/engine/stream.h"

namespace tdx::python {

cwrapxx::Ref state_dict(Stream& stream, std::optional<Checkpoint> earlier = std::nullopt);
void load_state_dict(Stream& stream, PyObject* state);

}  // namespace tdx::python
