// Python callables as the core's transforms and predicates. These need the GIL; what they make doesn't.
#pragma once

#include "pipeline/transform.h"
#include "python/gil.h"

namespace tdx::python {

// A native one is unwrapped, so that calling it never takes the GIL.
TransformPtr to_transform(py::handle callable, bool rng = false);
ItemPredicatePtr to_item_predicate(py::handle callable);
KeyPredicatePtr to_key_predicate(py::handle callable);

// These wrap whatever they are given. With None they make the base of a subclass that has yet to define __call__.
TransformPtr wrap_transform(py::handle callable, bool rng);
ItemPredicatePtr wrap_item_predicate(py::handle callable);
KeyPredicatePtr wrap_key_predicate(py::handle callable);

// The result of __reduce__ for a transform or predicate, or for an instance of a Python subclass.
py::tuple reduce_function(py::handle self, const Function& function);

}  // namespace tdx::python
