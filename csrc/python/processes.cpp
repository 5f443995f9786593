// An envelope may have the fields "seed", for the callable's generator; "objects", the pickle of the item's values that
// aren't plain; and "failure" with "exception", in place of an item.
#include "python/processes.h"

#include "pipeline/processes/process_pool.h"
#include "python/callables.h"
#include "python/errors.h"
#include "python/hooks.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx::python {
namespace {

using Pickler = Hook<py::bytes(py::handle)>;

py::object unpickled(const Value& bytes) { return hooks->unpickle(from_value(Value(bytes))); }

Message pack(Item item, const Pickler& pickler) {
  Item envelope, objects;
  for (auto& [name, value] : item) {
    if (!is_plain(value)) objects.set(name, std::exchange(value, None()));
  }
  if (objects.size() > 0)
    envelope.set("objects", with_gil([&] { return value_of(pickler(from_item(std::move(objects)))); }));
  return {std::move(envelope), std::move(item)};
}

Item unpack(Message message) {
  if (const Value* objects = message.envelope.find("objects"))
    message.item.update(with_gil([&] { return to_item(unpickled(*objects)); }));
  return std::move(message.item);
}

// The exception being handled.
Message pack_failure() {
  const std::exception_ptr thrown = std::current_exception();
  return with_gil([&] {
    const py::object exception = exception_object(thrown);
    return Message{{{"failure", message_of(thrown)}, {"exception", value_of(hooks->pickle_error(exception))}}};
  });
}

void apply_remotely(ProcessPool& pool, Item& item, std::optional<uint64_t> seed) {
  Message request = pack(item, hooks->pickle_for_worker);
  if (seed) request.envelope.set("seed", static_cast<int64_t>(*seed));
  Message answer = pool.ask(request);
  if (const Value* exception = answer.envelope.find("exception"))
    with_gil([&] { throw_to_core(unpickled(*exception), answer.envelope.text("failure")); });
  item = unpack(std::move(answer));
}

Message answer_to(Message request, const PythonObject& function) {
  std::optional<uint64_t> seed;
  if (request.envelope.find("seed")) seed = request.envelope.integer("seed");
  try {
    Item item = unpack(std::move(request));
    with_gil([&] { run_transform(function, item, seed); });
    return pack(std::move(item), hooks->pickle_for_parent);
  } catch (const std::exception&) {
    return pack_failure();
  } catch (const Abort&) {
    return pack_failure();
  }
}

}  // namespace

std::function<TransformPtr()> proxy_maker(const Transform& transform, int64_t processes) {
  const auto* function = dynamic_cast<const PythonObject*>(transform.traits().python.get());
  if (!function)
    throw ValueError("processes is for Python callables; ", transform.describe(), " runs in parallel on a queue");
  const Message setup{{{"function", value_of(hooks->pickle_function(function->object()))}}};
  const auto launch = [](int descriptor) { return with_gil([&] { return hooks->start_process(descriptor); }); };

  return [=, name = transform.describe(), random = transform.traits().random] {
    const auto body = [=, pool = std::make_shared<ProcessPool>(processes, launch, setup)](Item& item, Random& numbers) {
      try {
        apply_remotely(*pool, item, random ? std::optional(numbers.bits()) : std::nullopt);
      } catch (const ProcessLost& lost) {
        // It may be no fault of the item's, so it must not be skipped.
        const std::string key = item.key().empty() ? "" : concat(". It was to work on key '", item.key(), "'");
        throw Abort{std::make_exception_ptr(RuntimeError("a worker process of map(", name, ") ", lost.what(), key))};
      }
    };
    return std::make_shared<Transform>(Call("map"), body, FunctionTraits{.random = random});
  };
}

void serve_parent(int descriptor, int parent) {
  end_with_parent(parent);
  Channel channel(descriptor, [] {});
  try {
    const Message setup = channel.receive();
    Wrapped function;
    try {
      function = with_gil(
          [&] { return carry_callable(hooks->unpickle_function(from_value(Value(setup.envelope.at("function"))))); });
    } catch (const std::exception&) {
      return channel.send(pack_failure());
    }
    channel.send({});
    while (true) channel.send(answer_to(channel.receive(), *function));
  } catch (const Channel::Closed&) {
    // The parent has gone.
  }
}

}  // namespace tdx::python
