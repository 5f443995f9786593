"""The types that every project has. All that the generator knows of one is in its record."""

from dataclasses import replace

from cwrapxx.model.api import Record
from cwrapxx.model.types import Builtin

_FLOAT32_OVERFLOW = 3.4028235677973366e38
_NUMBERS = (Builtin.BOOL, Builtin.INTEGER, Builtin.ADDRESS, Builtin.REAL)


def _whole(name: str, cpp: str, bits: int, *, signed: bool) -> Record:
    return Record(
        name=name,
        builtin=Builtin.INTEGER,
        cpp=cpp,
        python="int",
        bounds=(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1),
        also_takes=(Builtin.BOOL,),
        dtype=f"int{bits}" if signed else f"uint{bits}",
    )


def _clock(name: str, builtin: Builtin, cpp: str) -> Record:
    imports = (f"from datetime import {name}",)
    return Record(name=name, builtin=builtin, cpp=cpp, python=name, imports=imports, gives_way=True)


_FLOAT = Record(name="float", builtin=Builtin.REAL, cpp="double", python="float", also_takes=_NUMBERS, dtype="float64")
_COMPLEX = Record(
    name="complex",
    builtin=Builtin.COMPLEX,
    cpp="std::complex<double>",
    python="complex",
    also_takes=(*_NUMBERS, Builtin.COMPLEX),
    dtype="complex128",
    gives_way=True,
)
_BUFFER = Record(
    name="Buffer",
    builtin=Builtin.BUFFER,
    cpp="cwrapxx::Buffer",
    python="Buffer",
    imports=("from typing_extensions import Buffer",),
    also_takes=(Builtin.BUFFER, Builtin.BYTES),
)

BUILTIN_TYPES = (
    Record(name="None", builtin=Builtin.NONE, cpp="std::monostate", python="None"),
    Record(name="bool", builtin=Builtin.BOOL, cpp="bool", python="bool", dtype="bool"),
    _whole("int", "std::int64_t", 64, signed=True),
    *(_whole(f"int{bits}", f"std::int{bits}_t", bits, signed=True) for bits in (8, 16, 32, 64)),
    *(_whole(f"uint{bits}", f"std::uint{bits}_t", bits, signed=False) for bits in (8, 16, 32, 64)),
    _whole("size", "std::size_t", 64, signed=False),
    replace(_whole("Pointer", "void*", 64, signed=False), builtin=Builtin.ADDRESS, dtype=""),
    _FLOAT,
    replace(_FLOAT, name="float32", cpp="float", overflows_at=_FLOAT32_OVERFLOW, dtype="float32"),
    _COMPLEX,
    replace(_COMPLEX, name="complex64", cpp="std::complex<float>", dtype="complex64"),
    Record(name="str", builtin=Builtin.TEXT, cpp="std::string", python="str"),
    Record(name="bytes", builtin=Builtin.BYTES, cpp="std::string", python="bytes"),
    Record(
        name="Path",
        builtin=Builtin.PATH,
        cpp="std::filesystem::path",
        python="str | bytes | PathLike[str] | PathLike[bytes]",
        python_result="Path",
        imports=("from os import PathLike", "from pathlib import Path"),
        also_takes=(Builtin.TEXT, Builtin.BYTES),
    ),
    _clock("timedelta", Builtin.DURATION, "std::chrono::microseconds"),
    _clock("datetime", Builtin.TIME, "std::chrono::system_clock::time_point"),
    _BUFFER,
    replace(_BUFFER, name="WritableBuffer", writable=True),
    replace(_BUFFER, name="StridedBuffer", strided=True),
    Record(
        name="object",
        builtin=Builtin.OBJECT,
        cpp="py::object",
        python="object",
        python_result="Any",
        imports=("from typing import Any",),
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
        links_torch=True,
    ),
)

ARRAY_ELEMENTS = {
    spelling: record for record in BUILTIN_TYPES if record.dtype for spelling in (record.dtype, record.name)
} | {record.name: record for record in BUILTIN_TYPES if record.dtype}
"""By their own names and by NumPy's."""
