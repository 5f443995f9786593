// Items and their values, to and from Python. All of it needs the GIL.
#pragma once

#include <optional>
#include <span>

#include "item/dataset.h"
#include "python/gil.h"

namespace tdx::python {

// File names that are not UTF-8 make the round trip, as they do in `os`. Other lone surrogates give nothing.
std::optional<std::string> to_text(py::handle text);
py::str from_text(std::string_view text);

Value value_of(py::handle object);
py::object from_value(Value&& value);

bool is_mapping(py::handle object);
// Its tensors are views of Python's, marked as borrowed.
Item to_item(py::handle mapping);
// Its tensors share no memory with anything that the core keeps.
py::dict from_item(Item&& item);
// For an item that is still needed. It gives up its tensors, and keeps the fields that a message about it would name.
py::dict lend_item(Item& item);

// A Python object that the core only carries.
class PythonObject final : public Object {
 public:
  explicit PythonObject(py::handle object);

  py::handle object() const { return object_.get(); }
  // These two don't need the GIL.
  std::string describe() const override;
  const std::string* path() const override { return path_ ? &*path_ : nullptr; }

  // For a callable: see cycles.cpp. The GIL guards these.
  mutable bool has_no_wrapper = false;  // in Python, through which it could be reached unseen
  mutable std::weak_ptr<void> shown_by;

 private:
  Reference object_;
  std::optional<std::string> path_;
};

}  // namespace tdx::python
