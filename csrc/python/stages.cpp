#include "python/stages.h"

#include "pipeline/stages/stages.h"
#include "python/callables.h"
#include "python/host.h"
#include "python/values.h"
#include "support/errors.h"

namespace tdx::python {

StagePtr map(StagePtr upstream, PyObject* callable, bool rng) {
  return stages::map(std::move(upstream), to_transform(callable, rng));
}

StagePtr pin_memory(StagePtr upstream) {
  return stages::relocate(std::move(upstream), wrap_transform(call_host("pinner"), false), "pin_memory()");
}

StagePtr to_device(StagePtr upstream, PyObject* device) {
  const TransformPtr mover = wrap_transform(call_host("mover", py::handle(device)), false);
  return stages::run_ahead(
      stages::relocate(std::move(upstream), mover, concat("to('", *to_text(py::str(device)), "')")));
}

void check_signals() {
  if (PyErr_CheckSignals() < 0) throw py::error_already_set();
}

}  // namespace tdx::python
