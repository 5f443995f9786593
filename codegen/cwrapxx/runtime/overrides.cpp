#include "overrides.h"

#include "errors.h"

namespace cwrapxx {
namespace {

struct PendingCall {
  PyObject* self = nullptr;
  std::string_view method;
};

thread_local PendingCall pending_call;

}  // namespace

CallFromPython::CallFromPython(PyObject* self, const char* method) { pending_call = {self, method}; }

CallFromPython::~CallFromPython() { pending_call = {}; }

Override find_override(Located object, const char* method) {
  PyObject* self = find_subclass_object(object);
  const PendingCall pending = std::exchange(pending_call, {});
  if (!self || (pending.self == self && pending.method == method)) return {};
  Ref held(Py_NewRef(self));
  Ref found(checked(PyObject_GetAttrString(self, method)));
  const bool is_ours = PyCFunction_Check(found.get()) && PyCFunction_GET_SELF(found.get()) == self;
  return is_ours ? Override() : Override{std::move(held), std::move(found)};
}

void throw_not_overridden(const ClassInfo& info, const char* method) {
  HeldGil gil;
  throw_error(PyExc_NotImplementedError,
              std::string(info.type->tp_name) + "." + method + "() is abstract, and the subclass doesn't override it");
}

void require_subclass(PyObject* self, const ClassInfo& abstract) {
  if (!Py_IS_TYPE(self, abstract.type)) return;
  HeldGil gil;
  throw_error(PyExc_TypeError, std::string(abstract.type->tp_name) + " is abstract; create a subclass of it");
}

void report_unraisable(const ClassInfo& info) {
  HeldGil gil;
  raise_current();
  PyErr_WriteUnraisable(reinterpret_cast<PyObject*>(info.type));
}

}  // namespace cwrapxx
