// The process's instances of espeak-ng: made on demand, at most one a core, and kept for good.
#pragma once

#include <memory>

#include "text/espeak/espeak.h"

namespace tdx::text {

struct ReturnToPool {
  void operator()(Espeak* espeak) const;
};

// An instance that has just been reset to `language`. It waits while all are in use.
std::unique_ptr<Espeak, ReturnToPool> borrow_espeak(const std::string& language);

}  // namespace tdx::text
