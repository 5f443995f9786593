#include "python/state.h"

#include <pybind11/stl.h>

#include "python/values.h"
#include "support/errors.h"

namespace tdx::python {
namespace {

// Far above what a real pipeline saves. Without them, a list that holds itself would never end.
constexpr int kMaxNesting = 1000;
constexpr int64_t kMaxValues = 100'000'000;

py::object from_trace(const Trace& trace) {
  if (trace.is_empty()) return py::none();
  if (trace.is_number()) return py::int_(trace.number());
  if (const std::string* message = trace.message()) return from_text(*message);
  py::list list;
  for (const Trace& part : trace.list()) list.append(from_trace(part));
  return list;
}

Trace to_trace(py::handle value, int depth, int64_t& count) {
  if (depth > kMaxNesting || ++count > kMaxValues)
    throw ValueError("the state is damaged: its position is too large or too deeply nested");
  if (value.is_none()) return {};
  if (PyLong_Check(value.ptr())) return value.cast<int64_t>();
  if (PyUnicode_Check(value.ptr())) return Trace(to_text(value).value_or(""));
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) throw py::cast_error();
  std::vector<Trace> parts;
  for (const py::handle part : value) parts.push_back(to_trace(part, depth + 1, count));
  return Trace(std::move(parts));
}

// As text, because JSON readers may round large numbers.
std::string checksum_text(const Checkpoint& checkpoint) { return concat(std::hex, checkpoint.checksum()); }

template <class Read>
auto entry(py::handle state, const char* name, Read read) {
  if (!state.contains(name)) throw ValueError("this is not a sampler's state: it has no '", name, "'");
  try {
    return read(state[name]);
  } catch (const py::cast_error&) {
    throw ValueError("the state is damaged: its '", name, "' is not as state_dict() wrote it");
  }
}

template <class Type>
Type entry(py::handle state, const char* name) {
  return entry(state, name, [](py::handle value) { return value.cast<Type>(); });
}

}  // namespace

py::dict from_checkpoint(const Checkpoint& checkpoint) {
  py::list ranks;
  for (const auto& [rank, world_size] : checkpoint.placements) ranks.append(std::vector{rank, world_size});
  py::dict state;
  state["version"] = Checkpoint::kVersion;
  state["stages"] = checkpoint.stages;
  state["seeds"] = checkpoint.seeds;
  state["ranks"] = ranks;
  state["epoch"] = checkpoint.epoch;
  state["position"] = from_trace(checkpoint.mark);
  state["checksum"] = checksum_text(checkpoint);
  return state;
}

Checkpoint to_checkpoint(py::handle state) {
  if (const auto version = entry<int64_t>(state, "version"); version != Checkpoint::kVersion) {
    throw ValueError("the state has format version ", version, ", but this release reads version ",
                     Checkpoint::kVersion);
  }
  int64_t count = 0;
  Checkpoint checkpoint{
      .stages = entry<std::vector<std::string>>(state, "stages"),
      .seeds = entry<std::vector<int64_t>>(state, "seeds"),
      .epoch = entry<int64_t>(state, "epoch"),
      .mark = entry(state, "position", [&](py::handle value) { return to_trace(value, 0, count); }),
  };
  for (const auto& [rank, world_size] : entry<std::vector<std::pair<int64_t, int64_t>>>(state, "ranks")) {
    checkpoint.placements.push_back({rank, world_size});
  }
  if (entry<std::string>(state, "checksum") != checksum_text(checkpoint))
    throw ValueError("the state is damaged: its checksum does not match");
  return checkpoint;
}

}  // namespace tdx::python
