# The parts from which torchdataxx.corpora and torchdataxx.shards build their datasets.
module: torchdataxx._C
namespace: tdx
includes: [table/table.h, table/sort.h, table/files.h, python/gil.h]

classes:
  _Array:
    doc: Elements that never change. The buffer protocol gives their bytes.
    cpp: Array
    includes: [table/array.h]
    final: true
    init:
      doc: Copies the bytes.
      args: {data: Buffer, dtype: str}
      expr: Array::copy_of(data.text(), dtype)
    properties:
      dtype: {type: str, expr: name_of(self.dtype())}
      nbytes: {type: int, expr: std::ssize(self.bytes())}
    methods:
      borrow:
        doc: Shares the memory of an object that never changes or moves it, such as an Arrow buffer.
        static: true
        args: {data: Buffer, dtype: str}
        returns: _Array
        expr: Array(data.text(), dtype, python::share(data.view().obj))
      map:
        doc: Maps a file.
        static: true
        args: {path: Path}
        returns: _Array
        release_gil: true
      view:
        doc: A range of the bytes, as elements of a dtype.
        args: {start: int, stop: int, dtype: str}
        returns: _Array
    buffer:
      data: self.data<uint8_t>()
      shape: [std::ssize(self.bytes())]

  _Column:
    doc: One field of a table.
    cpp: Column
    includes: [table/column.h]
    final: true
    init:
      args:
        name: str
        kind: str
        values: list[_Array]
        starts: {type: _Array | None, cpp_type: std::optional<Array>}
        ends: {type: _Array | None, cpp_type: std::optional<Array>}
        shapes: {type: _Array | None, cpp_type: std::optional<Array>}
        index: {type: _Array | None, cpp_type: std::optional<Array>}
        folder: str
      expr: Column(name, kind, {values, starts, ends, shapes, index, folder})

functions:
  _table:
    doc: A dataset over columns. Pickle calls `function(**arguments)` to make it again.
    args: {keys: _Column, columns: "list[_Column]", function: str, arguments: Item}
    returns: Dataset
    expr: make_table(keys, columns, Call(function, arguments))
    release_gil: true

  _merge:
    doc: The union of datasets. Pickle calls `function(**arguments)` to make it again.
    args: {parts: "list[Shared[Dataset]]", function: str, arguments: Item}
    returns: Dataset
    expr: merge_datasets(Call(function, arguments), parts)
    release_gil: true

  _sort_rows:
    doc: The rows in the order of their keys unless they are in it, and two rows with the same key if there are any.
    cpp: sort_rows
    args: {keys: _Column}
    returns: tuple[_Array | None, tuple[int, int] | None]
    release_gil: true

  _missing_files:
    doc: The rows of a column of paths at which there is no file.
    cpp: missing_files
    args: {paths: _Column}
    returns: list[int]
    release_gil: true

  _file_durations:
    doc: The seconds of each audio file in a column of paths or bytes, or nan where it can't be read.
    expr: "measure_files(files, [](const Value& file) { return audio::info(file).duration(); })"
    includes: [audio/read.h]
    args: {files: _Column}
    returns: list[float]
    release_gil: true

  _trim_heap:
    doc: Hands freed memory back to the system.
    cpp: trim_heap
    release_gil: true

  _check_interrupt:
    doc: Raises if the sampler that this thread works for was closed.
    cpp: check_interrupt
    includes: [support/interrupt.h]
    release_gil: true
