#include "python/state.h"

#include "python/errors.h"
#include "python/hooks.h"
#include "python/values.h"
#include "support/errors.h"

namespace tdx::python {
namespace {

// Far above what a real pipeline saves.
constexpr int kMaxNesting = 1000;

// `object` is made of what JSON gives.
Value to_plain_value(py::handle object, int depth = 0) {
  if (depth > kMaxNesting) throw ValueError("the state is damaged: its position is too deeply nested");
  if (PyList_Check(object.ptr())) {
    std::vector<Value> values;
    for (const py::handle part : object) values.push_back(to_plain_value(part, depth + 1));
    return list_of(std::move(values));
  }
  if (!PyDict_Check(object.ptr())) return value_of(object);
  std::vector<Field> fields;
  for (const auto& [name, part] : py::reinterpret_borrow<py::dict>(object))
    fields.push_back({to_text(name).value_or(""), to_plain_value(part, depth + 1)});
  return record_of(Item(std::move(fields)));
}

}  // namespace

cwrapxx::Ref state_dict(Stream& stream, std::optional<Checkpoint> earlier) {
  cwrapxx::ReleasedGil released;
  Value checkpoint = store(*stream.stage(), earlier ? *earlier : stream.checkpoint());
  Value stages = stream.stages();
  released.take_back();
  return cwrapxx::Ref(
      hooks->save_state(from_value(std::move(stages)), from_value(std::move(checkpoint))).release().ptr());
}

void load_state_dict(Stream& stream, PyObject* state) {
  const Reference saved = share(state);
  const cwrapxx::ReleasedGil released;
  stream.restore([saved, last = stream.stage(), stages = stream.stages()](const Settings& settings) {
    Value current = store(*last, {.settings = settings});
    const Value fitted = with_gil([&] {
      return to_plain_value(hooks->load_state(from_value(Value(stages)), from_value(std::move(current)), saved.get()));
    });
    return load(*last, object_in<Record>(fitted)->fields, settings);
  });
}

}  // namespace tdx::python
