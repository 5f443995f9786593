// The runtime, but for pybind.h. None of this includes pybind11, whose headers take several times as long to compile.
//
// Each type has a converter, a struct with:
//   Value                     the C++ type of an argument
//   load(object, loading)     the Value, or nothing if the object is of another type
//   wrap(value, owner)        a new reference; `owner` is kept alive by whatever the result borrows
// Both throw where they fail for any other reason.
#pragma once

#include "buffers.h"
#include "call.h"
#include "callbacks.h"
#include "classes.h"
#include "containers.h"
#include "enums.h"
#include "errors.h"
#include "gil.h"
#include "instances.h"
#include "iterators.h"
#include "numbers.h"
#include "overrides.h"
#include "paths.h"
#include "records.h"
#include "scope.h"
#include "text.h"
#include "unions.h"
