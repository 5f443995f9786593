// What the files that call libtorch share.
#pragma once

#include <ATen/core/Tensor.h>

#include <stdexcept>

#include "jit/tensor.h"

namespace tdx::jit {

inline Tensor hold(at::Tensor tensor) { return Tensor(std::make_shared<const at::Tensor>(std::move(tensor))); }

// The what() of libtorch's errors ends in pages of C++ frames.
template <class Action>
auto without_backtrace(Action action) {
  try {
    return action();
  } catch (const c10::Error& error) {
    throw std::runtime_error(error.what_without_backtrace());
  }
}

}  // namespace tdx::jit
