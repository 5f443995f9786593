#include "python/host.h"

#include "pipeline/host.h"
#include "python/errors.h"
#include "python/stages.h"
#include "python/values.h"
#include "support/interrupt.h"

namespace tdx::python {
namespace {

py::handle host_module;

class PythonHost final : public Host {
  void with_interpreter(const std::function<void()>& body) override { with_gil(body); }
  void leave_thread() override { python::leave_thread(); }

  Placement placement() override {
    return with_gil([] {
      const auto [rank, world_size] = call_host("placement").cast<std::pair<int64_t, int64_t>>();
      return Placement{rank, world_size};
    });
  }

  DatasetPtr open_shard(const std::string& path) override {
    return with_gil([&] { return call_host("open_shard", from_text(path)).cast<DatasetPtr>(); });
  }

  void warn(const std::string& message) override {
    with_gil([&] { call_host("warn", from_text(message)); });
  }
};

void run_signal_handlers() {
  try {
    with_gil(check_signals);
  } catch (const std::exception&) {
    throw Abort{std::current_exception()};  // whatever a handler raises, it is no item's fault
  }
}

}  // namespace

void install_host(py::handle module) {
  host_module = module.inc_ref();
  host = new PythonHost;
  set_signal_handler(run_signal_handlers);
}

py::object call(py::handle function, const py::tuple& arguments) {
  return py::reinterpret_steal<py::object>(cwrapxx::call_function(function.ptr(), arguments.ptr()).release());
}

py::object host_function(const char* name) { return host_module.attr(name); }

py::object reduce(const Call& call) { return call_host("reduce_call", call.name(), from_item(Item(call.arguments()))); }

}  // namespace tdx::python
