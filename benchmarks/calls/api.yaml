module: with_cwrapxx
includes: [api.h]
namespace: with_cwrapxx

classes:
  Point:
    init:
      args: {x: float, y: float}
    methods:
      sum: {returns: float}

functions:
  add:
    args: {a: int, b: int}
    returns: int
  scale:
    args:
      x: float
      factor: {type: float, default: 2}
      offset: {type: float, default: 0}
    returns: float
  dot:
    args: {a: Point, b: Point}
    returns: float
  mirror:
    args: {point: Point}
    returns: Point
  pick:
    returns: int
    overloads:
      - args: {x: str}
      - args: {x: Point}
      - args: {x: int, y: int}
      - args: {x: float}
  total:
    args:
      values: list[float]
    returns: float
  count_to:
    args: {end: int}
    returns: list[int]
  same:
    args:
      table: dict[str, int]
    returns: dict[str, int]
  first_and_last:
    args:
      values: NDArray[float, 1]
    returns: float
  count_to_array:
    cpp: count_to
    args: {end: int}
    returns: NDArray[int, 1]
