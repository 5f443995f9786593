// The few parts of the runtime that are plainest in Python.
#pragma once

#include "base.h"

namespace cwrapxx {

// A borrowed reference to a class or function of python_helpers.cpp.
PyObject* python_helper(const char* name);

}  // namespace cwrapxx
