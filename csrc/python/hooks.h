// The way back from the extension into the package's Python code. The package hands the table in, so that the
// extension imports nothing of it. torchdataxx/_hooks.py is the other side.
#pragma once

#include "python/gil.h"

namespace tdx::python {

// Needs the GIL. Unlike pybind11's call, it is safe on a thread that outlives the interpreter.
py::object call(py::handle function, const py::tuple& arguments);

template <class Signature>
class Hook;

// Calling one needs the GIL.
template <class Result, class... Arguments>
class Hook<Result(Arguments...)> {
 public:
  Hook(py::handle table, const char* name) : function_(py::object(table.attr(name)).release()) {}

  Result operator()(Arguments... arguments) const {
    py::object result = call(function_, py::make_tuple(arguments...));
    if constexpr (!std::is_void_v<Result>) return py::cast<Result>(std::move(result));
  }

 private:
  py::handle function_;
};

struct Hooks {
  py::handle table;

  // For the engine.
  Hook<void(py::str message)> warn{table, "warn"};
  Hook<int64_t()> core_share{table, "core_share"};
  Hook<void()> register_as_iterable_dataset{table, "register_as_iterable_dataset"};
  Hook<void(bool is_first, bool is_inherited, bool is_restored, bool is_shuffled, bool is_distributed)> check_draw{
      table, "check_draw"};
  Hook<void()> prepare_worker{table, "prepare_worker"};
  Hook<std::pair<int64_t, int64_t>()> placement{table, "placement"};
  Hook<py::object(py::str path)> open_shard{table, "open_shard"};
  Hook<py::object(py::list paths)> fingerprint_shards{table, "fingerprint_shards"};
  Hook<py::dict(py::handle stages, py::handle checkpoint)> save_state{table, "save_state"};
  Hook<py::dict(py::handle stages, py::handle current, py::handle state)> load_state{table, "load_state"};

  // For errors and reprs.
  Hook<py::object(py::str message, py::str stage, py::str key, py::str path)> pipeline_error{table, "pipeline_error"};
  Hook<py::str(py::handle error)> describe_exception{table, "describe_exception"};
  Hook<py::str(py::handle value)> describe_object{table, "describe_object"};

  // For values.
  Hook<bool(py::handle value)> is_mapping{table, "is_mapping"};
  Hook<py::bytes(py::handle path)> encode_path{table, "encode_path"};
  Hook<py::object(py::handle array)> plain_array{table, "plain_array"};
  Hook<py::object(py::handle scalar)> plain_scalar{table, "plain_scalar"};
  Hook<bool(py::handle tensor, bool lent_by_us)> owns_storage{table, "owns_storage"};
  Hook<void(py::handle tensor)> forbid_resizing{table, "forbid_resizing"};
  Hook<std::string()> torch_library{table, "torch_library"};
  Hook<py::object(uint64_t seed)> generator{table, "generator"};
  Hook<void(py::handle path, py::bytes content)> write_file{table, "write_file"};
  Hook<py::object(py::handle dataset)> to_arrow{table, "to_arrow"};

  // For the audio that FFmpeg reads.
  Hook<py::object(py::handle file, py::list starts, std::string format)> open_track{table, "open_track"};
  Hook<py::object(py::handle track, int64_t start, int64_t count)> decode_track{table, "decode_track"};
  Hook<py::object(py::handle blocks)> next_block{table, "next_block"};

  // For devices.
  Hook<py::object()> pinner{table, "pinner"};
  Hook<py::object(py::handle device)> mover{table, "mover"};

  // For worker processes.
  Hook<int(int descriptor)> start_process{table, "start_process"};
  Hook<py::bytes(py::handle function)> pickle_function{table, "pickle_function"};
  Hook<py::bytes(py::handle value)> pickle_for_worker{table, "pickle_for_worker"};
  Hook<py::bytes(py::handle value)> pickle_for_parent{table, "pickle_for_parent"};
  Hook<py::bytes(py::handle error)> pickle_error{table, "pickle_error"};
  Hook<py::object(py::handle pickled)> unpickle{table, "unpickle"};
  Hook<py::object(py::handle pickled)> unpickle_function{table, "unpickle_function"};

  // For pickle.
  Hook<py::tuple(py::str path, py::handle positional, py::dict keywords)> reduce_call{table, "reduce_call"};
  Hook<py::tuple(py::handle instance, py::str base, py::dict keywords)> reduce_subclass{table, "reduce_subclass"};
};

// Set once, at import. A hook that the table lacks is an error then.
inline const Hooks* hooks = nullptr;
void install_hooks(py::handle table);

}  // namespace tdx::python
