#include "python_helpers.h"

#include "pybind.h"

namespace cwrapxx {
namespace {

constexpr const char* kHelpers = R"python(
def field_type(plain, name, changes, operators):
    """A container that refuses changes. `+=` gives a new plain one, which Python then assigns to the field."""
    def refuse(self, *args, **kwargs):
        raise TypeError(
            f"this {plain.__name__} is a copy of C++'s own, so a change to it would be lost; "
            f"make your own with {plain.__name__}(), and assign the field if it is one"
        )

    def on_a_copy(operator):
        return lambda self, other: getattr(plain(self), operator)(other)

    members = dict.fromkeys(changes.split(), refuse)
    members |= {operator: on_a_copy(operator) for operator in operators.split()}
    members["__reduce_ex__"] = lambda self, protocol: (plain, (plain(self),))
    members["__repr__"] = lambda self: repr(plain(self))
    return type(name, (plain,), {**members, "__slots__": (), "__module__": "cwrapxx"})


FieldList = field_type(
    list, "FieldList", "append clear extend insert pop remove reverse sort __setitem__ __delitem__", "__iadd__ __imul__"
)
FieldDict = field_type(dict, "FieldDict", "clear pop popitem setdefault update __setitem__ __delitem__", "__ior__")
FieldSet = field_type(
    set,
    "FieldSet",
    "add clear difference_update discard intersection_update pop remove symmetric_difference_update update",
    "__iand__ __ior__ __isub__ __ixor__",
)


class StaticAttribute:
    def __init__(self, name, getter, setter, doc):
        self.name, self.getter, self.setter, self.__doc__ = name, getter, setter, doc

    def __get__(self, instance, owner=None):
        return self.getter()

    def __set__(self, instance, value):
        if self.setter is None:
            raise AttributeError(f"the static attribute '{self.name}' is read-only")
        self.setter(value)


class HasStaticAttributes(type):
    """Without it, assigning to the class would replace the attribute, and C++ would never know."""

    def __setattr__(cls, name, value):
        found = next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
        if isinstance(found, StaticAttribute):
            found.__set__(None, value)
        else:
            super().__setattr__(name, value)


class UnlessPickled:
    """A method that is None for a class which says how it is pickled, since `copy` then follows that."""

    def __init__(self, method):
        self.method = method

    def __get__(self, instance, owner):
        is_pickled = owner.__reduce__ is not object.__reduce__ or owner.__reduce_ex__ is not object.__reduce_ex__
        return None if is_pickled else self.method.__get__(instance, owner)


def copy_methods(copy_values, linked_fields):
    def copy_attributes(source, target, copy):
        if hasattr(source, "__dict__"):
            vars(target).update(copy(vars(source)))
        for base in type(source).__mro__:
            for member in vars(base).values() if "__slots__" in vars(base) else ():
                if type(member).__name__ == "member_descriptor" and hasattr(source, member.__name__):
                    member.__set__(target, copy(member.__get__(source)))

    def __copy__(self):
        made = copy_values(self)
        copy_attributes(self, made, lambda value: value)
        return made

    def __deepcopy__(self, memo):
        from copy import deepcopy

        made = memo[id(self)] = copy_values(self)
        for name in linked_fields(self):
            setattr(made, name, deepcopy(getattr(self, name), memo))
        copy_attributes(self, made, lambda value: deepcopy(value, memo))
        return made

    return UnlessPickled(__copy__), UnlessPickled(__deepcopy__)
)python";

}  // namespace

PyObject* python_helper(const char* name) {
  static PyObject* helpers = nullptr;
  if (!helpers) {
    py::dict names(py::arg("__builtins__") = py::module_::import("builtins"), py::arg("__name__") = "cwrapxx");
    const Ref code(checked(Py_CompileString(kHelpers, "<cwrapxx>", Py_file_input)));
    const Ref done(checked(PyEval_EvalCode(code.get(), names.ptr(), names.ptr())));
    helpers = names.release().ptr();
  }
  return PyDict_GetItemString(helpers, name);
}

}  // namespace cwrapxx
