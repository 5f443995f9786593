#include "python/errors.h"

#include <atomic>

#include "cwrapxx/errors.h"
#include "item/failure.h"
#include "pipeline/engine/run.h"
#include "python/hooks.h"
#include "python/values.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx::python {
namespace {

std::atomic<bool> exiting = false;

struct PythonError : std::runtime_error {
  PythonError(const std::string& message, Reference raised)
      : std::runtime_error(message), exception(std::move(raised)) {}
  Reference exception;
};

void raise(py::handle exception) {
  const py::handle type = py::type::handle_of(exception);
  PyErr_Restore(type.inc_ref().ptr(), exception.inc_ref().ptr(), PyException_GetTraceback(exception.ptr()));
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const PythonError& error) {
    raise(error.exception.get());
  } catch (const OSError& error) {
    raise(py::handle(PyExc_OSError)(error.code().value(), error.code().message(), from_text(error.path)));
  } catch (const PipelineError& error) {
    const auto& [stage, key, path] = error.place;
    const py::object exception =
        hooks->pipeline_error(from_text(error.what()), from_text(stage), from_text(key), from_text(path));
    if (error.cause) PyException_SetCause(exception.ptr(), exception_object(error.cause).release().ptr());
    raise(exception);
  } catch (const Abort& abort) {
    if (abort.cause) return raise(exception_object(abort.cause));
    PyErr_SetString(exiting ? PyExc_SystemExit : PyExc_RuntimeError, "the sampler was closed during this draw");
  }
}

}  // namespace

void throw_to_core(py::error_already_set& error) {
  if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
  throw_to_core(error.value(), *to_text(hooks->describe_exception(error.value())));
}

void throw_to_core(py::handle exception, const std::string& message) {
  const PythonError carried(message, share(exception));
  if (PyErr_GivenExceptionMatches(exception.ptr(), PyExc_Exception)) throw carried;
  throw Abort{std::make_exception_ptr(carried)};
}

py::object exception_object(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (...) {
    cwrapxx::raise_current();
  }
  const py::error_already_set error;
  if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
  return error.value();
}

std::string message_of(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    return error.what();
  } catch (const Abort& abort) {
    return abort.cause ? message_of(abort.cause) : "";
  }
}

void prepare_for_exit() {
  exiting = true;
  // A worker that outlasts the wait is ended by Python when it next wants the GIL. Inside torch, that would abort.
  static const std::terminate_handler previous =
      std::set_terminate([] { on_worker_thread() ? cwrapxx::park_thread() : previous(); });
  Run::close_all();
}

void register_translator() { py::register_local_exception_translator(translate); }

}  // namespace tdx::python
