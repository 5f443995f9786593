// Python callables as the core's transforms and predicates. These need the GIL; what they make doesn't.
#pragma once

#include "item/transform.h"
#include "python/values.h"

namespace tdx::python {

// A native one is unwrapped, so that calling it never takes the GIL.
TransformPtr to_transform(py::handle callable, bool rng = false);
ItemPredicatePtr to_item_predicate(py::handle callable);
KeyPredicatePtr to_key_predicate(py::handle callable);

// Calls a transform's callable, with a generator if there is a seed.
void run_transform(const PythonObject& function, Item& item, std::optional<uint64_t> seed);

// The constructors of the three classes. With None they make the base of a subclass that has yet to define __call__.
using Wrapped = std::shared_ptr<const PythonObject>;
Wrapped carry_callable(py::handle callable);
TransformPtr wrap_transform(Call call, Wrapped function, bool rng);
ItemPredicatePtr wrap_item_predicate(Call call, Wrapped function);
KeyPredicatePtr wrap_key_predicate(Call call, Wrapped function);

}  // namespace tdx::python
