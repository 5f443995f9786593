// Samplers that are derived from one another share their stages, and with them one reference to each callable. The
// collector must see that reference exactly once, yet must find the callable alive while any of the samplers is. So one
// sampler answers for the shared reference, and each takes another of its own.
#include "python/cycles.h"

#include "python/values.h"

namespace tdx::python {
namespace {

struct Callable {
  std::shared_ptr<const PythonObject> shared;
  Reference own;
};

using Callables = std::vector<Callable>;

}  // namespace

std::shared_ptr<void> hold_callables(const Stage& last) {
  auto callables = std::make_shared<Callables>();
  std::set<const Object*> seen;
  for (const Stage* stage : stages_of(last)) {
    for (const Value& argument : stage->call.positional()) {
      const auto* function = object_in<Function>(argument);
      const auto shared = function ? std::dynamic_pointer_cast<const PythonObject>(function->traits().python) : nullptr;
      if (shared && shared->has_no_wrapper && seen.insert(shared.get()).second)
        callables->push_back({shared, share(shared->object())});
    }
  }
  return callables;
}

void visit_callables(const Stream& stream, const std::function<void(PyObject*)>& visit) {
  const std::shared_ptr<void>& holder = stream.host_data();
  for (const auto& [shared, own] : *std::static_pointer_cast<Callables>(holder)) {
    visit(own.get());
    if (shared->shown_by.expired()) shared->shown_by = holder;
    if (shared->shown_by.lock() == holder) visit(shared->object().ptr());
  }
}

}  // namespace tdx::python
