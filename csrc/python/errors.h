// Exceptions on their way between Python and the core.
#pragma once

#include "python/gil.h"

namespace tdx::python {

// Turns the exception into one that threads can carry without the GIL. KeyboardInterrupt and SystemExit become Abort.
[[noreturn]] void throw_to_core(py::error_already_set& error);
// The same, for an exception that has come from another process.
[[noreturn]] void throw_to_core(py::handle exception, const std::string& message);

// What Python would see of an exception of the core, and what a PipelineError would say of it. The first needs the GIL.
py::object exception_object(const std::exception_ptr& thrown);
std::string message_of(const std::exception_ptr& thrown);

// Runs `body` with the GIL, from any thread.
template <class Body>
auto with_gil(Body body) {
  const cwrapxx::HeldGil held;
  try {
    release_leftovers();
    enter_thread();
    return body();
  } catch (py::error_already_set& error) {
    throw_to_core(error);
  }
}

void register_translator();

// Stops all workers before the interpreter goes away. A daemon thread that is drawing ends quietly.
void prepare_for_exit();

}  // namespace tdx::python
