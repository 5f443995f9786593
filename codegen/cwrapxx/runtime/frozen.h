// Values that look like parts of an object, but are copies.
#pragma once

#include "base.h"

namespace cwrapxx {

// Takes the value of an attribute or of a callback's parameter. Its new lists, dicts, sets and arrays come back as ones
// that refuse changes, since those would never reach C++.
PyObject* frozen(PyObject* value);

}  // namespace cwrapxx
