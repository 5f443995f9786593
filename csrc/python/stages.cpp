#include "python/stages.h"

#include "pipeline/stages/stages.h"
#include "python/callables.h"
#include "python/hooks.h"
#include "python/processes.h"
#include "python/values.h"
#include "support/errors.h"

namespace tdx::python {

StagePtr map(Call call, StagePtr input, PyObject* callable, bool rng, int64_t processes) {
  const TransformPtr transform = to_transform(callable, rng);
  if (processes == 0) return stages::map(std::move(call), std::move(input), transform);
  return stages::map_in_processes(std::move(call), std::move(input), transform, processes,
                                  proxy_maker(*transform, processes));
}

StagePtr queue(Call call, StagePtr input, std::optional<int64_t> n_threads, int64_t queue_size) {
  return stages::queue(std::move(call), std::move(input), n_threads ? *n_threads : hooks->core_share(), queue_size);
}

StagePtr pin_memory(Call call, StagePtr input) {
  return stages::relocate(std::move(call), std::move(input), to_transform(hooks->pinner()));
}

StagePtr to_device(Call call, StagePtr input, PyObject* device) {
  const TransformPtr mover = to_transform(hooks->mover(device));
  return stages::run_ahead(
      stages::relocate(std::move(call).passing(*to_text(py::str(device))), std::move(input), mover));
}

void refuse_to_pickle() {
  throw TypeError(
      "a sampler cannot be pickled. Build it in the process that uses it, and save its state_dict(). "
      "In a DataLoader, use num_workers=0, and end the pipeline with .queue() to work in parallel");
}

void check_signals() {
  if (PyErr_CheckSignals() < 0) throw py::error_already_set();
}

}  // namespace tdx::python
