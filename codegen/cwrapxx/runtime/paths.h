// The converter for file system paths.
#pragma once

#include <filesystem>
#include <string>

#include "base.h"

namespace cwrapxx {

std::optional<std::string> load_path(PyObject* object, Loading& loading);
PyObject* wrap_path(const std::string& path);

template <class T = std::filesystem::path>
struct Path {
  using Value = T;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    auto path = load_path(object, loading);
    return path ? std::optional<Value>(std::move(*path)) : std::nullopt;
  }
  static PyObject* wrap(const std::string& path, PyObject*) { return wrap_path(path); }
};

}  // namespace cwrapxx
