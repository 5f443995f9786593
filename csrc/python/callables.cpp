#include "python/callables.h"

#include <algorithm>

#include "python/dlpack.h"
#include "python/errors.h"
#include "python/hooks.h"
#include "python/padded_fields.h"
#include "python/tensors.h"
#include "python/values.h"
#include "support/errors.h"

namespace tdx::python {
namespace {

// A subclass that overrides __call__ is a Python callable like any other.
template <class Class>
std::shared_ptr<Class> native(py::handle callable) {
  const py::handle type = py::type::handle_of(callable), base = py::type::handle_of<Class>();
  const bool is_native =
      type.is(base) || (py::isinstance(callable, base) && type.attr("__call__").is(base.attr("__call__")));
  return is_native ? callable.cast<std::shared_ptr<Class>>() : nullptr;
}

template <class Class, class... Options>
std::shared_ptr<Class> wrapped(py::handle callable, Options... options) {
  const py::object wrapper = py::type::handle_of<Class>()(callable, std::move(options)...);
  const auto function = wrapper.cast<std::shared_ptr<Class>>();
  static_cast<const PythonObject&>(*function->traits().python).has_no_wrapper = true;  // once this one has gone
  return function;
}

py::object invoke(const PythonObject& function, const py::tuple& arguments) {
  if (function.object().is_none())
    throw TypeError("pass a function to the constructor, or define __call__ in a subclass");
  return call(function.object(), arguments);
}

// A tensor that a callable was given.
struct Loan {
  py::object tensor;
  const std::byte* address;
};

const std::byte* address_of(py::handle tensor) {
  const std::optional<Tensor> view = try_tensor(tensor);
  return view ? view->address() : nullptr;
}

// Whether the callable that returned this tensor has kept no way to reach its memory. If it has, as when it returns
// a constant or fills a cache, we must take a copy before it runs again.
bool is_given_away(py::handle tensor, const std::vector<Loan>& loans) {
  if (!is_known_tensor(tensor)) return false;
  const auto loan = std::ranges::find_if(loans, [&](const Loan& one) { return one.tensor.is(tensor); });
  if (loan == loans.end()) return tensor.ref_count() == 1 && hooks->owns_storage(tensor, false);
  // The result and the loan both refer to it. `set_` may have given it other memory.
  return tensor.ref_count() == 2 && hooks->owns_storage(tensor, address_of(tensor) == loan->address);
}

Item take_result(py::object result, const std::vector<Loan>& loans) {
  if (!is_mapping(result))
    throw TypeError("a transform must return the item as a dict, not ", Py_TYPE(result.ptr())->tp_name);
  std::vector<std::pair<size_t, Reference>> given;
  if (PyDict_CheckExact(result.ptr()) && result.ref_count() == 1) {
    size_t index = 0;
    for (const auto& [name, value] : py::reinterpret_borrow<py::dict>(result)) {
      if (is_given_away(value, loans)) given.emplace_back(index, share(value));
      ++index;
    }
  }
  Item item = to_item(result);
  for (auto& [index, original] : given) {
    const auto* tensor = std::get_if<LazyTensor>(&item.begin()[index].value);
    auto* storage = tensor ? dynamic_cast<ImportedStorage*>(tensor->stored().storage().get()) : nullptr;
    if (!storage) continue;
    storage->borrowed = false;
    if (is_torch_tensor(original.get())) storage->torch_tensor = std::move(original);
  }
  return item;
}

}  // namespace

void run_transform(const PythonObject& function, Item& item, std::optional<uint64_t> seed) {
  PaddedFields padded(item);
  py::dict argument = lend_item(item);
  padded.note_addresses(argument);
  std::vector<Loan> loans;
  for (const auto& [name, value] : argument) {
    if (is_torch_tensor(value)) loans.push_back({py::reinterpret_borrow<py::object>(value), address_of(value)});
  }
  py::object result =
      invoke(function, seed ? py::make_tuple(argument, hooks->generator(*seed)) : py::tuple(py::make_tuple(argument)));
  argument.release().dec_ref();
  item = take_result(std::move(result), loans);
  padded.restore_in(item);
  item.unshare();
}

Wrapped carry_callable(py::handle callable) {
  if (!callable.is_none() && !PyCallable_Check(callable.ptr()))
    throw TypeError("func must be callable, not ", Py_TYPE(callable.ptr())->tp_name);
  return std::make_shared<PythonObject>(callable);
}

TransformPtr wrap_transform(Call call, Wrapped function, bool rng) {
  torch_module();  // or the first worker to need it would import it
  const auto body = [function, rng](Item& item, Random& random) {
    with_gil([&] { run_transform(*function, item, rng ? std::optional(random.bits()) : std::nullopt); });
  };
  return std::make_shared<Transform>(std::move(call), body, FunctionTraits{.random = rng, .python = function});
}

ItemPredicatePtr wrap_item_predicate(Call call, Wrapped function) {
  torch_module();
  const auto body = [function](const Item& item) {
    Item copy = item;
    copy.unshare();
    return with_gil(
        [&] { return static_cast<bool>(py::bool_(invoke(*function, py::make_tuple(from_item(std::move(copy)))))); });
  };
  return std::make_shared<ItemPredicate>(std::move(call), body, FunctionTraits{.python = function});
}

KeyPredicatePtr wrap_key_predicate(Call call, Wrapped function) {
  const auto body = [function](std::string_view key) {
    return with_gil([&] { return static_cast<bool>(py::bool_(invoke(*function, py::make_tuple(from_text(key))))); });
  };
  return std::make_shared<KeyPredicate>(std::move(call), body, FunctionTraits{.python = function});
}

TransformPtr to_transform(py::handle callable, bool rng) {
  const TransformPtr transform = native<Transform>(callable);
  if (transform && rng)
    throw ValueError("rng=True is for Python callables; ", transform->describe(), " needs no generator");
  return transform ? transform : wrapped<Transform>(callable, py::arg("rng") = rng);
}

ItemPredicatePtr to_item_predicate(py::handle callable) {
  if (native<Transform>(callable)) throw TypeError("filter() takes a predicate; give a transform to map()");
  const ItemPredicatePtr predicate = native<ItemPredicate>(callable);
  return predicate ? predicate : wrapped<ItemPredicate>(callable);
}

KeyPredicatePtr to_key_predicate(py::handle callable) {
  const KeyPredicatePtr predicate = native<KeyPredicate>(callable);
  return predicate ? predicate : wrapped<KeyPredicate>(callable);
}

}  // namespace tdx::python
