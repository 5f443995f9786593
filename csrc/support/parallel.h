// A loop on all cores, for work that is done once before a pipeline runs.
#pragma once

#include <cstddef>
#include <functional>

namespace tdx {

// Calls `body` with every index below `count`, in no particular order. It answers Ctrl-C, and its threads are gone
// when it returns.
void parallel_for(size_t count, const std::function<void(size_t)>& body);

}  // namespace tdx
