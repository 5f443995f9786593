module: torchdataxx._C
namespace: tdx
includes: [tensor/tensor_buffer.h]

classes:
  TensorBuffer:
    doc: A queue of elements along one dimension, in amortised linear time.
    examples: |
      >>> buffer = tdx.TensorBuffer(0)
      >>> buffer.push(torch.arange(3))
      >>> buffer.push(torch.arange(10, 13))
      >>> buffer.pop(4), buffer.size()
      (tensor([ 0,  1,  2, 10]), 2)
    init:
      args:
        dim: {type: int, default: 0}
    methods:
      push:
        doc: Appends a copy of `t`, which must match the first tensor in dtype and in its other dimensions.
        args: {t: TensorLike}
        release_gil: true
      size:
        doc: The number of elements along the dimension.
        returns: int
      pop:
        doc: Removes and returns the first `n` elements. Asking for more than `size()` is an error.
        args: {n: int}
        returns: TensorLike
        release_gil: true
