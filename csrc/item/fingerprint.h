// Plain values by which a checkpoint knows a call or a dataset again. They hold no path and no transcript, so files may
// move and texts may be corrected.
#pragma once

#include <set>

#include "item/dataset.h"

namespace tdx {

// Its name, its arguments, and which of those are at their defaults. A Python callable counts as "python", since
// renaming one must not void a checkpoint.
Item fingerprint(const Call& call);

// Its size, its transforms, and hashes of its keys and of the stored lengths in `length_fields`.
Item fingerprint(const Dataset& dataset, const std::set<std::string>& length_fields);

}  // namespace tdx
