#include "python/pickling.h"

#include "python/hooks.h"
#include "python/values.h"

namespace tdx::python {

py::tuple reduce(const Call& call) {
  return hooks->reduce_call(call.path(), from_value(list_of(call.positional())), from_item(call.given()));
}

py::tuple reduce_function(py::handle self, const Function& function) {
  const Call& call = function.call();
  if (!py::hasattr(self, "__dict__")) return reduce(call);
  return hooks->reduce_subclass(self, call.path(), from_item(call.given()));
}

}  // namespace tdx::python
