#include "python/hooks.h"

#include "pipeline/host.h"
#include "python/containers.h"
#include "python/cycles.h"
#include "python/errors.h"
#include "python/stages.h"
#include "python/values.h"
#include "support/interrupt.h"

namespace tdx::python {
namespace {

class PythonHost final : public Host {
  void with_interpreter(const std::function<void()>& body) override { with_gil(body); }
  void leave_thread() override { python::leave_thread(); }

  std::shared_ptr<void> data_for_stream(const Stage& last) override {
    return with_gil([&] {
      static bool is_registered = false;  // not at import, since it imports torch
      if (!is_registered) hooks->register_as_iterable_dataset();
      is_registered = true;
      return hold_callables(last);
    });
  }

  Placement placement() override {
    return with_gil([] {
      const auto [rank, world_size] = hooks->placement();
      return Placement{rank, world_size};
    });
  }

  void check_draw(const Draw& draw) override {
    with_gil([&] {
      hooks->check_draw(draw.is_first, draw.is_inherited, draw.is_restored, draw.is_shuffled, draw.is_distributed);
    });
  }

  DatasetPtr open_shard(const std::string& path) override {
    return with_gil([&] { return hooks->open_shard(from_text(path)).cast<DatasetPtr>(); });
  }

  Value fingerprint_shards(const std::vector<std::string>& paths) override {
    return with_gil([&] { return value_of(hooks->fingerprint_shards(from_value(to_value(paths)))); });
  }

  void warn(const std::string& message) override {
    with_gil([&] { hooks->warn(from_text(message)); });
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

void install_hooks(py::handle table) {
  hooks = new Hooks{table};
  host = new PythonHost;
  audio::open_with_ffmpeg = open_container;
  set_signal_handler(run_signal_handlers);
}

py::object call(py::handle function, const py::tuple& arguments) {
  return py::reinterpret_steal<py::object>(cwrapxx::call_function(function.ptr(), arguments.ptr()).release());
}

}  // namespace tdx::python
