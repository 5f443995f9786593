// The results of __reduce__. These need the GIL.
#pragma once

#include "item/transform.h"
#include "python/gil.h"

namespace tdx::python {

// For something that `call` made.
py::tuple reduce(const Call& call);
// For a transform or predicate, or for an instance of a Python subclass.
py::tuple reduce_function(py::handle self, const Function& function);

}  // namespace tdx::python
