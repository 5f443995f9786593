// Showing Python's collector the references that C++ objects hold.
#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "gil.h"
#include "instances.h"

namespace cwrapxx {

// What a std::function holds when it stands for a Python callable.
template <class Signature>
struct PythonFunction;

template <class Result, class... Arguments>
struct PythonFunction<Result(Arguments...)> {
  std::shared_ptr<PyObject> function;
  std::shared_ptr<PyObject> keeper;  // Of what its results point into, if they may.
  Result (*call)(PyObject* function, PyObject* keeper, Arguments... arguments);

  Result operator()(Arguments... arguments) const {
    return call(function.get(), keeper.get(), std::forward<Arguments>(arguments)...);
  }
};

template <class Signature>
const std::shared_ptr<PyObject>* python_function_in(const std::function<Signature>& function) {
  const auto* target = function.template target<PythonFunction<Signature>>();
  return target ? &target->function : nullptr;
}

// Calls `action` for each value in a container, tuple, optional or variant, at any depth; or for the value itself.
template <class T>
void for_each_part(const T& value, auto& action) {
  const auto descend = [&](const auto& part) { for_each_part(part, action); };
  if constexpr (Specializes<T, std::optional>) {
    if (value) descend(*value);
  } else if constexpr (Specializes<T, std::variant>) {
    if (!value.valueless_by_exception()) std::visit(descend, value);
  } else if constexpr (requires { std::tuple_size<T>::value; } && !requires { value.begin(); }) {
    std::apply([&](const auto&... parts) { (..., descend(parts)); }, value);
  } else if constexpr (requires {
                         typename T::value_type;
                         value.begin() != value.end();
                       }) {
    if constexpr (std::is_class_v<typename T::value_type> || std::is_same_v<typename T::value_type, PyObject*>) {
      if constexpr (!std::is_same_v<typename T::value_type, T>) {
        if (!Bound<T, T>::info.holds_references) {
          for (const auto& part : value) descend(part);
          return;
        }
      }
    }
    action(value);
  } else {
    action(value);
  }
}

// The `visit` of a class's `holds`.
class Visitor {
 public:
  Visitor(visitproc visit, void* argument) : visit_(visit), argument_(argument) {}

  // A PyObject* or a py::object, a std::function or a std::shared_ptr that came from Python, an object of a declared
  // class, or any container of these.
  template <class T>
  void operator()(const T& value) {
    const auto action = [this](const auto& part) { this->visit_part(part); };
    for_each_part(value, action);
  }

  void visit_object(const ClassInfo& info, const void* value);
  // It counts only while nothing else shares it.
  void visit_shared(PyObject* object, const void* identity, long owners);
  int status() const { return status_; }

 private:
  template <class T>
  void visit_part(const T& value) {
    if constexpr (std::is_convertible_v<T, const PyObject*>) {
      visit_reference(const_cast<PyObject*>(static_cast<const PyObject*>(value)));
    } else if constexpr (requires(T owner) { owner.release().ptr(); }) {
      if (is_first_visit(&value, nullptr)) visit_reference(value.ptr());
    } else if constexpr (Specializes<T, std::function>) {
      if (const auto* function = python_function_in(value)) visit_part(*function);
    } else if constexpr (Specializes<T, std::shared_ptr>) {
      if (const auto* shared = std::get_deleter<SharedObject>(value)) {
        visit_shared(shared->object, shared, value.use_count());
      }
    } else if constexpr (Specializes<T, std::unique_ptr>) {
      if (value) (*this)(*value);
    } else if constexpr (std::is_class_v<T>) {
      visit_object(Bound<T, T>::info, &value);
    }
  }

  void visit_reference(PyObject* object) {
    if (object && status_ == 0) status_ = visit_(object, argument_);
  }
  // A reference that is counted twice would make a living object look dead.
  bool is_first_visit(const void* address, const void* kind);

  visitproc visit_;
  void* argument_;
  int status_ = 0;
  std::shared_ptr<void> visited_;
};

// The C++ object of `nurse` stores this callback somewhere.
void keep_callback(PyObject* nurse, const std::shared_ptr<PyObject>& callback);

template <class T>
void keep_callbacks(PyObject* nurse, const T& value) {
  const auto action = [nurse](const auto& part) {
    if constexpr (Specializes<decltype(part), std::function>) {
      if (const auto* function = python_function_in(part)) keep_callback(nurse, *function);
    }
  };
  for_each_part(value, action);
}

// While a call runs without the GIL, the collector doesn't look into the object.
class Busy {
 public:
  explicit Busy(PyObject* object);
  Busy(const Busy&) = delete;
  ~Busy() { --running_calls_; }

 private:
  int& running_calls_;
};

}  // namespace cwrapxx
