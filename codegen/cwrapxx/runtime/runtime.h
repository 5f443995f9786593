// The runtime, but for pybind11's converters, arrays, clocks and complex numbers. None of this includes pybind11, whose
// headers take several times as long to compile.
//
// Each type has a converter, a struct with:
//   Value                     the C++ type of an argument
//   load(object, loading)     the Value, or nothing if the object is of another type
//   wrap(value, owner)        a new reference; `owner` is kept alive by whatever the result borrows
//   As<T>                     optional: the converter that loads the same Python values into a T
//   kViews                    optional: the Value may point into Python objects, which `load` then holds
// Both functions throw where they fail for any other reason.
#pragma once

#include "buffers.h"
#include "call.h"
#include "callbacks.h"
#include "classes.h"
#include "collector.h"
#include "containers.h"
#include "enums.h"
#include "errors.h"
#include "fields.h"
#include "frozen.h"
#include "gil.h"
#include "instances.h"
#include "iterators.h"
#include "numbers.h"
#include "overrides.h"
#include "paths.h"
#include "probes.h"
#include "records.h"
#include "scope.h"
#include "text.h"
#include "unions.h"
