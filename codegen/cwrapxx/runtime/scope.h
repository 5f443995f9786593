// Modules, and what they have in common with classes: named members.
#pragma once

#include <initializer_list>
#include <string>

#include "base.h"

namespace cwrapxx {

class Scope {
 public:
  explicit Scope(PyObject* object) : object_(object) {}

  PyObject* object() const { return object_; }

  // Takes a new reference, or null with an error set. A module lists the name in __all__ unless it is private.
  void add(const char* name, PyObject* value) const;
  void add_alias(const char* alias, const char* name) const;

 private:
  PyObject* object_;
};

class Module : public Scope {
 public:
  // Finds a module that has been added.
  explicit Module(const char* name);

  // The first is the extension itself. A parent comes before its submodules.
  static void declare(const char* name, const char* public_name, const char* doc);

  void add_function(const char* name, Dispatcher dispatcher, const char* doc) const;
  // Also makes it known to defaults. One named `Outer.Inner` waits for `place_nested_types`.
  void add_type(const char* name, PyObject* type) const;
  PyObject* add_exception(const char* name, std::initializer_list<const char*> bases, const char* doc) const;

  // The module that users know a member from.
  std::string home_of(const char* member) const;

 private:
  const char* public_name_;
};

// Runs `fill`, which declares the modules and adds everything to them, and returns the extension.
PyObject* create_extension(const char* name, void (*fill)());

// A class or an enum of another extension. Defaults then know it too.
PyObject* import_type(const char* module, const char* name);
// Call once all classes and enums are declared.
void place_nested_types();

// A dict of every declared class, enum and exception by name.
PyObject* declared_types();
// A declared or built-in class.
PyObject* find_type(const char* name);

// Never freed: Python keeps a pointer to it.
PyMethodDef* define_method(const char* name, Dispatcher dispatcher, const char* doc, int flags = 0);

}  // namespace cwrapxx
