#include "python/torch_threads.h"

#include <dlfcn.h>
#include <pthread.h>

#include "python/hooks.h"
#include "python/tensors.h"
#include "support/errors.h"

namespace tdx::python {
namespace {

// From torch's stable C interface, torch/csrc/stable/c/shim.h. It returns 0 on success.
using ParallelFor = int32_t (*)(int64_t begin, int64_t end, int64_t grain, void (*body)(int64_t, int64_t, void*),
                                void* context);

std::optional<ParallelFor> parallel_for;
[[maybe_unused]] const int kForgetsInChild = pthread_atfork(nullptr, nullptr, [] { parallel_for = nullptr; });

void for_ranges(int64_t count, const std::function<void(int64_t, int64_t)>& body) {
  const auto run = [](int64_t begin, int64_t end, void* context) {
    (*static_cast<std::remove_reference_t<decltype(body)>*>(context))(begin, end);
  };
  if ((*parallel_for)(0, count, 1, run, const_cast<void*>(static_cast<const void*>(&body))) != 0) {
    throw RuntimeError("a copy failed on torch's threads");
  }
}

}  // namespace

ForRanges torch_threads() {
  if (!parallel_for && torch_module_if_loaded()) {
    void* library = dlopen(hooks->torch_library().c_str(), RTLD_LAZY | RTLD_NOLOAD);
    parallel_for = library ? reinterpret_cast<ParallelFor>(dlsym(library, "torch_parallel_for")) : nullptr;
  }
  return parallel_for.value_or(nullptr) ? for_ranges : nullptr;
}

}  // namespace tdx::python
