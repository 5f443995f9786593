"""The records of the types that every project has."""

from cwrapxx.model.api import Record


def _whole(name: str, cpp: str, bits: int, *, signed: bool) -> Record:
    bounds = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    return Record(name=name, cpp=cpp, python="int", converter="Int<{}>", bounds=bounds)


def _buffer(name: str, converter: str) -> Record:
    imports = ("from typing_extensions import Buffer",)
    return Record(
        name=name, cpp="cwrapxx::Buffer", python="Buffer", imports=imports, converter=converter, argument_only=True
    )


BUILTIN_TYPES = (
    Record(name="None", cpp="std::monostate", python="None", converter="None"),
    Record(name="bool", cpp="bool", python="bool", converter="Bool<{}>"),
    _whole("int", "std::int64_t", 64, signed=True),
    *(_whole(f"int{bits}", f"std::int{bits}_t", bits, signed=True) for bits in (8, 16, 32, 64)),
    *(_whole(f"uint{bits}", f"std::uint{bits}_t", bits, signed=False) for bits in (8, 16, 32, 64)),
    _whole("size", "std::size_t", 64, signed=False),
    Record(name="Pointer", cpp="void*", python="int", converter="Pointer<{}>", bounds=(0, 2**64 - 1)),
    Record(name="float", cpp="double", python="float", converter="Float<{}>"),
    Record(name="float32", cpp="float", python="float", converter="Float<{}>"),
    Record(name="str", cpp="std::string", python="str", converter="Str<{}>"),
    Record(name="bytes", cpp="std::string", python="bytes", converter="Bytes<{}>"),
    Record(
        name="Path",
        cpp="std::filesystem::path",
        python="str | bytes | PathLike[str] | PathLike[bytes]",
        python_result="Path",
        imports=("from os import PathLike", "from pathlib import Path"),
        converter="Path<{}>",
    ),
    _buffer("Buffer", "ReadableBuffer"),
    _buffer("WritableBuffer", "WritableBuffer"),
    _buffer("StridedBuffer", "StridedBuffer"),
    Record(
        name="object",
        cpp="py::object",
        python="object",
        python_result="Any",
        imports=("from typing import Any",),
        converter="Object<{}>",
    ),
    Record(
        name="torch.Tensor",
        cpp="at::Tensor",
        python="torch.Tensor",
        imports=("import torch",),
        includes=("ATen/core/Tensor.h",),
        converter_includes=("torch/csrc/autograd/python_variable.h",),
        check="THPVariable_Check(object)",
        unpack="THPVariable_Unpack(object)",
        wrap="THPVariable_Wrap(std::move(value))",
        allocate="like.new_empty(like.sizes())",
        fits="value.sizes() == like.sizes() && value.dtype() == like.dtype() && value.device() == like.device()",
        on_import='py::module_::import("torch");',
    ),
)
