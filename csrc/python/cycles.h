// Shows Python's collector the callables of a sampler, since one often refers back to the sampler's owner.
#pragma once

#include <Python.h>

#include <functional>

#include "pipeline/engine/stream.h"

namespace tdx::python {

// What the stream keeps for as long as it lives. It needs the GIL.
std::shared_ptr<void> hold_callables(const Stage& last);

// Calls `visit` once for each reference that the stream answers for.
void visit_callables(const Stream& stream, const std::function<void(PyObject*)>& visit);

}  // namespace tdx::python
