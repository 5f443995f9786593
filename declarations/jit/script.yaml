# A second extension, and a C library. They are generated into generated/jit.
module: torchdataxx.jit._native
public_name: torchdataxx.jit
c_prefix: tdx_jit
doc: Compiles, loads, saves and runs TorchScript from C++.
namespace: tdx::jit
includes: [jit/files.h, jit/script.h]
examples: |
  >>> import torch
  >>> module = compile("def scale(x: Tensor, by: float = 2.0):\n  return x * by")

types:
  TorchTensor:
    cpp: Tensor
    python: torch.Tensor
    imports: import torch
    converter_includes: jit/python.h
    check: is_tensor(object)
    unpack: to_tensor(object)
    wrap: to_python(value)
    c_type: Tensor
    c_wrap: value.readable()
  Value:
    doc: What a method takes and gives.
    alias: None | bool | int | float | TorchTensor | tuple[Value, ...]
    cpp: Value
  Argument:
    doc: A name, and a type as TorchScript spells it.
    alias: tuple[str, str]
    cpp: Argument

exceptions:
  OSError: {cpp: std::system_error}
  FileNotFoundError: {cpp: MissingFile}

classes:
  Module:
    doc: Methods and the weights that they use. `compile` and `load` make one.
    final: true
    methods:
      method_names:
        doc: The names of its methods.
        returns: list[str]
        examples: |
          >>> module.method_names()
          ['scale']
      get_method:
        doc: The method of this name. It keeps the module alive.
        args: {name: str}
        returns: Method
        examples: |
          >>> module.get_method("scale").name
          'scale'
      save:
        doc: Writes a file that `load` and `torch.jit.load` open. A failure leaves an existing file as it was.
        args: {path: Path}
        release_gil: true
        examples: |
          >>> module.save("scale.pt")

  Method:
    doc: A method of a module. Several threads may run it at once.
    final: true
    repr: [name, arguments]
    properties:
      name: {type: str, doc: Its name in the module.}
      arguments: {type: "list[Argument]", doc: "The name and type of each input, without `self`."}
      returns: {type: "list[Argument]", doc: "The name, which is mostly empty, and the type of the result."}
    methods:
      __call__:
        doc: Runs it on tensors, numbers, None and nested tuples of them.
        args:
          inputs: {type: "list[Value]", variadic: true}
        returns: Value
        release_gil: true
        c_name: run
        examples: |
          >>> module.get_method("scale")(torch.ones(2), 3)
          tensor([3., 3.])

functions:
  compile:
    doc: Compiles TorchScript. Each function in the source becomes a method of the module.
    args: {source: str}
    returns: Module
    release_gil: true
    examples: |
      >>> compile("def twice(n: int):\n  return 2 * n").get_method("twice")(21)
      42
  load:
    doc: Opens a file that `Module.save` or `torch.jit.save` wrote. It holds code, so load only what you trust.
    args: {path: Path}
    returns: Module
    release_gil: true
    examples: |
      >>> module.save("scale.pt")
      >>> load("scale.pt").get_method("scale").arguments
      [('x', 'Tensor'), ('by', 'float')]
