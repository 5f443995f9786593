// A field of features, as an item holds it.
#pragma once

#include "item/item.h"
#include "support/errors.h"

namespace tdx::features {

// Row-major float32 [frames, bins]. It must not be written.
inline Tensor frames_of(const Item& item, std::string_view key) {
  const Tensor frames = item.tensor(key);
  if (frames.dtype() != DType::float32) throw TypeError("the field '", key, "' must be float32, not ", frames.dtype());
  if (frames.ndim() != 2) {
    throw ValueError("the field '", key, "' must be [frames, bins], not ", to_string(frames.shape()));
  }
  return frames.contiguous();
}

}  // namespace tdx::features
