module: torchdataxx._C.tensor
public_name: torchdataxx.tensor
doc: The core's own tensor, a strided view of shared storage that enters and leaves torch and NumPy without a copy.
namespace: tdx
includes: [python/lasting_views.h, python/tensor_methods.h, tensor/views.h]

types:
  AnyDType: DataType | TorchDType
  AnyDevice:
    cpp: tdx::Device
    python: Device | torch.device | str
    python_result: Device
    imports: [import torch]
    includes: [tensor/dtype.h]
    converter_includes: [python/tensors.h]
    check: python::is_device_like(object)
    unpack: python::to_device_value(object)
    wrap: python::to_own_device(value)
  # Where it matters which Python object a Tensor is, since it may be returned as it came.
  TensorObject:
    cpp: pybind11::object
    python: Tensor
    includes: [python/tensors.h]
    check: python::own_tensor(object)
    unpack: py::reinterpret_borrow<py::object>(object)
    wrap: std::move(value)
  DLPackSource:
    cpp: PyObject*
    python: Any
    imports: [from typing import Any]
    includes: []
    converter_includes: [python/tensors.h]
    check: python::is_tensor_like(object) || PyCapsule_CheckExact(object)
    unpack: object
  Slice:
    cpp: PyObject*
    python: slice
    includes: []
    check: PySlice_Check(object)
    unpack: object

templates:
  sizes: &sizes {type: "list[int]", sizes: true}
  strides: &strides {type: "list[int]", doc: In elements. None of them is negative.}
  placement: &placement
    dtype: {type: AnyDType, default: float32}
    device: {type: AnyDevice, default: cpu}
  pin_memory: &pin_memory
    type: bool
    default: false
    doc: Whether to lock the pages, for faster copies to a GPU. It needs one.
  owner: &owner
    type: object
    default: None
    keyword_only: true
    doc: An object to keep alive for as long as any view of the memory.

enums:
  DataType:
    doc: The type of a tensor's elements. torch's dtypes are accepted in its place.
    cpp: DType
    includes: [tensor/dtype.h]
    values:
      bool: bool_
      uint8: uint8
      int8: int8
      int16: int16
      int32: int32
      int64: int64
      float16: float16
      bfloat16: bfloat16
      float32: float32
      float64: float64
      uint16: uint16
      uint32: uint32
      uint64: uint64
      complex64: complex64
      complex128: complex128

classes:
  Device:
    doc: Where a tensor's memory is. A `torch.device` or a name is accepted in its place.
    examples: |
      >>> Device("cuda", 1) == Device("cuda:1") == Device(torch.device("cuda", 1))
      True
      >>> Device("cpu")
      Device('cpu')
    includes: [tensor/device_names.h]
    holder: unique
    final: true
    init:
      overloads:
        - args: {type: {type: AnyDevice, default: cpu}}
          expr: Device(type)
        - args: {type: str, index: int32 | None}
          cpp: device_named
    properties:
      type: {type: str, expr: type_name_of(self), doc: "torch's name for the kind of device, such as `cuda`."}
      index:
        type: int | None
        expr: "self.is_cpu() || self.index == kCurrentDevice ? std::nullopt : std::optional(self.index)"
        doc: None for the CPU, and for whichever device of its kind is current.
    pickle: {state: str, get: name_of(self), set: device_named(state)}
    methods:
      __eq__: {args: {other: Device}}
      __hash__: {expr: "int64_t{self.index} * 256 + static_cast<int32_t>(self.type)"}
      __str__: {returns: str, expr: name_of(self)}
      __repr__: {expr: '"Device(''" + name_of(self) + "'')"'}

  Shape:
    doc: |
      The sizes of up to 64 dimensions. A negative size is an error, and so is a product that overflows 64 bits.

      It exports a read-only buffer of int64, which keeps the sizes that it had at that moment.
      A negative position counts from the end.
    examples: |
      >>> shape = Shape([2, 3])
      >>> shape.add_dim(0, 4)
      >>> shape, shape.numel(), shape == (4, 2, 3)
      (Shape([4, 2, 3]), 24, True)
    includes: [python/shapes.h, tensor/shape.h]
    holder: unique
    final: true
    init:
      overloads:
        - args: {dims: {type: "list[int]", default: []}}
        - args: {dims: {type: StridedBuffer, doc: "Integers of any width, stride and byte order."}}
          cpp: python::shape_from_buffer
    buffer: {data: self.dims().data(), shape: self.rang(), copy: true}
    pickle: {state: "tuple[int, ...]", get: self.dims(), set: Shape(state)}
    methods:
      rang: {doc: The number of dimensions., returns: int}
      empty: {doc: Whether there are no dimensions., returns: bool}
      numel: {doc: The product of the sizes., returns: int}
      dims: {doc: The sizes., returns: "list[int]"}
      dim: {doc: The size of dimension `i`., args: {i: int}, returns: int}
      update_dim: {doc: Sets the size of dimension `i`., args: {i: int, n: int}}
      add_dim: {doc: "Inserts a dimension of size `n`, which is then dimension `i`.", args: {i: int, n: int}}
      remove_dim: {doc: Removes dimension `i`., args: {i: int}}
      swap_dims: {doc: Exchanges two dimensions., args: {i: int, j: int}}
      __len__: {cpp: rang}
      __getitem__:
        overloads:
          - {args: {i: int}, returns: int, cpp: dim}
          - {args: {i: Slice}, returns: Shape, expr: "python::slice_of(self, i)"}
      __iter__: {returns: "Iterator[int]", expr: Dims(self.dims())}
      __eq__:
        overloads:
          - args: {other: Shape}
          - {args: {other: "tuple[int, ...]"}, expr: self.dims() == other}
      __repr__: {expr: '"Shape(" + to_string(self.dims()) + ")"'}

  Tensor:
    doc: A strided view of shared storage, on any device. Its operations give what torch's give.
    examples: |
      >>> t = from_dlpack(torch.arange(6)).view(2, 3)
      >>> t.shape, t.strides, t.dtype.name, t.device
      (Shape([2, 3]), (3, 1), 'int64', Device('cpu'))
      >>> torch.from_dlpack(t)[1]
      tensor([3, 4, 5])
    includes: [python/tensor_methods.h, python/tensors.h, tensor/printing.h, tensor/shape.h, tensor/views.h]
    holder: unique
    final: true
    properties:
      shape: {type: Shape, expr: Shape(self.shape()), doc: A copy of the sizes.}
      strides: {type: "tuple[int, ...]", doc: "The step along each dimension, in elements."}
      ndim: {type: int, doc: The number of dimensions.}
      dtype: {type: DataType, doc: The type of the elements.}
      device: {type: AnyDevice, doc: Where the memory is.}
    methods:
      data_ptr: {doc: The address of the first element., returns: Pointer, cpp: address}
      size: {doc: The size of one dimension., args: {dim: int}, returns: int}
      stride: {doc: "The step along one dimension, in elements.", args: {dim: int}, returns: int}
      numel: {doc: The number of elements., returns: int}
      is_contiguous: {doc: Whether the elements lie end to end in row-major order., returns: bool}
      is_pinned: {doc: Whether the memory is page-locked for a GPU., returns: bool, expr: self.storage()->pinned}
      info:
        doc: The layout in one line. It reads no element.
        examples: |
          >>> zeros(2, 3).info()
          'Tensor(shape=[2, 3], strides=[3, 1], dtype=float32, device=cpu)'
        returns: str
        expr: format_layout(self)
      debug:
        doc: Prints the layout and every value, or writes that text to a file, whole or not at all, for `numpy.loadtxt`.
        examples: |
          >>> ones(2, 3).debug()
          # Tensor(shape=[2, 3], strides=[3, 1], dtype=float32, device=cpu)
          1 1 1
          1 1 1
        args:
          filename: {type: Path | None, default: None}
        expr: python::debug(self, filename)
      view:
        doc: The same elements in another shape, where the strides allow it. One size may be -1.
        examples: |
          >>> view(zeros(6), 2, -1).shape, zeros(6).view((3, 2)).shape
          (Shape([2, 3]), Shape([3, 2]))
        args: {shape: *sizes}
        returns: Tensor
        expr: tdx::view(self, std::move(shape))
        stateless: also
      permute:
        doc: A view whose dimensions are those named, in that order.
        examples: |
          >>> zeros(2, 3).permute(1, 0).strides
          (1, 3)
        args: {dims: *sizes}
        returns: Tensor
        expr: tdx::permute(self, dims)
        stateless: also
      as_strided:
        doc: Any view that starts at this one's first element. One that leaves the storage is an error.
        examples: |
          >>> torch.from_dlpack(from_dlpack(torch.arange(4)).as_strided((3, 2), (1, 1))).tolist()
          [[0, 1], [1, 2], [2, 3]]
        args: {shape: "list[int]", strides: *strides}
        returns: Tensor
      copy_:
        doc: Overwrites the elements with those of `other`, broadcast and cast as in torch. The two may overlap.
        examples: |
          >>> torch.from_dlpack(empty(2, 2).copy_(torch.tensor([1, 2]))).tolist()
          [[1.0, 2.0], [1.0, 2.0]]
        overloads: [args: {other: Tensor}, args: {other: TensorLike}]
        returns: self
        expr: python::copy_into(self, other)
      contiguous:
        doc: The tensor itself if it is row-major, and otherwise a copy that is. With `out`, it always copies.
        examples: |
          >>> columns, rows = zeros(2, 3).permute(1, 0), empty(3, 2)
          >>> columns.contiguous().strides, contiguous(columns, out=rows) is rows
          ((2, 1), True)
        args:
          target:
            type: TensorObject
            out: true
            doc: A row-major tensor of the same shape, dtype and device.
            allocate: python::row_major_target(py_self)
            fits: is_row_major_like(*python::own_tensor(target), self)
        expr: python::copy_unless_same(target, py_self)
        stateless: also
      to:
        doc: The tensor itself if it is on `device`, and otherwise a row-major copy there, which torch makes.
        examples: |
          >>> t = zeros(2)
          >>> t.to("cpu") is t
          True
        args: {device: AnyDevice}
        returns: TensorObject
        expr: python::moved_to(py_self, device)
      __dlpack__:
        doc: A DLPack capsule of the same memory. Read-only memory is copied, unless `copy` is False.
        args:
          stream: {type: object, default: None, keyword_only: true}
          max_version: {type: "tuple[int, int] | None", default: None}
          dl_device: {type: "tuple[int32, int32] | None", default: None}
          copy: {type: bool | None, default: None}
        returns: object
        expr: python::export_dlpack(self, stream, max_version, dl_device, copy)
      __array__:
        doc: A NumPy array of the same memory, for `numpy.asarray`. Read-only memory is copied, unless `copy` is False.
        args:
          dtype: {type: object, default: None}
          copy: {type: bool | None, default: None}
        returns: object
        expr: python::to_numpy(py_self, dtype, copy)
      __dlpack_device__:
        doc: The device's type and index, by DLPack's numbers.
        returns: tuple[int, int]
        expr: std::pair(static_cast<int32_t>(self.device().type), self.device().index)
      __repr__: {expr: format_layout(self)}

functions:
  empty:
    doc: A row-major tensor whose elements are not set.
    examples: |
      >>> empty((2, 3), DataType.int16).dtype is DataType.int16
      True
    args: &factory
      shape: *sizes
      <<: *placement
      pin_memory: *pin_memory
    returns: Tensor
    expr: python::allocate_row_major(std::move(shape), python::dtype_of(dtype), device, pin_memory)
  zeros:
    doc: A row-major tensor of zeros.
    examples: |
      >>> torch.from_dlpack(zeros(3, dtype=torch.int64))
      tensor([0, 0, 0])
    args: *factory
    returns: Tensor
    expr: python::filled(python::allocate_row_major(std::move(shape), python::dtype_of(dtype), device, pin_memory), 0)
  ones:
    doc: A row-major tensor of ones.
    examples: |
      >>> torch.from_dlpack(ones(3))
      tensor([1., 1., 1.])
    args: *factory
    returns: Tensor
    expr: python::filled(python::allocate_row_major(std::move(shape), python::dtype_of(dtype), device, pin_memory), 1)
  strided_empty:
    doc: A tensor with the given strides, whose elements are not set.
    examples: |
      >>> strided_empty((2, 3), (1, 2)).is_contiguous()
      False
    args:
      shape: list[int]
      strides: *strides
      <<: *placement
      pin_memory: *pin_memory
    returns: Tensor
    expr: python::allocate(std::move(shape), std::move(strides), python::dtype_of(dtype), device, pin_memory)
  from_blob:
    doc: A row-major view of the memory at an address. Nothing can check that the memory is there.
    examples: |
      >>> memory = torch.arange(6.0)
      >>> from_blob(memory.data_ptr(), (2, 3), owner=memory).data_ptr() == memory.data_ptr()
      True
    args:
      raw_ptr: Pointer
      shape: list[int]
      <<: *placement
      owner: *owner
    returns: Tensor
    expr: >-
      view_of_memory(raw_ptr, shape, contiguous_strides(shape), python::dtype_of(dtype), device, python::share(owner))
  strided_from_blob:
    doc: As `from_blob`, with the given strides.
    examples: |
      >>> memory = torch.arange(6.0)
      >>> torch.from_dlpack(strided_from_blob(memory.data_ptr(), [3], [2], owner=memory))
      tensor([0., 2., 4.])
    args:
      raw_ptr: Pointer
      shape: list[int]
      strides: *strides
      <<: *placement
      owner: *owner
    returns: Tensor
    expr: view_of_memory(raw_ptr, shape, strides, python::dtype_of(dtype), device, python::share(owner))
  from_dlpack:
    doc: |
      A view of a torch tensor, a NumPy array, anything else that speaks DLPack, or a DLPack capsule.

      A torch tensor on the CPU can no longer grow afterwards, as after its `numpy()`. An array that is reversed,
      byte-swapped or not aligned comes as a read-only copy.
    examples: |
      >>> wave = torch.zeros(4)
      >>> from_dlpack(wave).data_ptr() == wave.data_ptr()
      True
    args:
      x: {type: DLPackSource, positional_only: true}
    returns: Tensor
    cpp: python::lasting_view
