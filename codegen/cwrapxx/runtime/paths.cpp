#include "paths.h"

#include "pybind.h"

namespace cwrapxx {

std::optional<std::string> load_path(PyObject* object, Loading& loading) {
  const bool fits = PyBytes_Check(object) ? loading.convert
                                          : PyUnicode_Check(object) || py::hasattr(py::type::of(object), "__fspath__");
  if (!fits) return std::nullopt;
  PyObject* encoded = nullptr;
  if (!PyUnicode_FSConverter(object, &encoded)) throw_python_error();
  return py::reinterpret_steal<py::bytes>(encoded);
}

PyObject* wrap_path(const std::string& path) {
  const Ref text(checked(PyUnicode_DecodeFSDefaultAndSize(path.data(), std::ssize(path))));
  return py::module_::import("pathlib").attr("Path")(py::handle(text.get())).release().ptr();
}

}  // namespace cwrapxx
