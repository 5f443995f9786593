module: tensors_with_cwrapxx

functions:
  rank:
    args: {x: torch.Tensor}
    returns: int
    expr: x.dim()
  detach:
    args: {x: torch.Tensor}
    returns: torch.Tensor
    expr: x.tensor_data()
