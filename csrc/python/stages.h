// What a sampler's methods need from Python. This header leaves out pybind11, so that their glue compiles quickly.
#pragma once

#include <Python.h>

#include "pipeline/engine/stage.h"

namespace tdx::python {

StagePtr map(Call call, StagePtr input, PyObject* callable, bool rng, int64_t processes);
StagePtr queue(Call call, StagePtr input, std::optional<int64_t> n_threads, int64_t queue_size);
StagePtr pin_memory(Call call, StagePtr input);
StagePtr to_device(Call call, StagePtr input, PyObject* device);

[[noreturn]] void refuse_to_pickle();

// Raises what a pending signal's handler raises. A loop in C, as in list(), would otherwise never see Ctrl-C.
void check_signals();

}  // namespace tdx::python
