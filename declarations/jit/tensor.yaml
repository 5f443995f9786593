# Python has torch.Tensor. C needs a way to make and read one.
module: torchdataxx.jit._native
c: only
namespace: tdx::jit
includes: [jit/tensor.h]

enums:
  DataType:
    doc: The type of a tensor's elements.
    values:
      bool: kBool
      uint8: kUInt8
      int8: kInt8
      int16: kInt16
      int32: kInt32
      int64: kInt64
      float16: kFloat16
      bfloat16: kBFloat16
      float32: kFloat32
      float64: kFloat64

classes:
  Tensor:
    doc: A tensor whose elements lie in the host's memory, in row-major order.
    properties:
      data: {type: Pointer, doc: The first element. It is valid until the tensor is freed.}
      dtype: {type: DataType, doc: The type of the elements.}
      shape: {type: "list[int]", doc: The size of each dimension.}
    methods:
      borrow:
        doc: |
          Makes a tensor over the caller's memory, without a copy. Keep that memory valid while the tensor, a result
          that may be a view of it, or a module that stores it, is in use.
        static: true
        args: {data: Pointer, dtype: DataType, shape: "list[int]"}
        returns: Tensor
      text: {doc: "The values, laid out for printing.", returns: str}
