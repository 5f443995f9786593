"""A seeded sample of declared types with C++ types for them, and a program that sends values through each position."""

import random
import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

POSITIONS = ("argument", "field", "callback", "override")


class Sampled(NamedTuple):
    declared: str
    cpp: str
    draw: Callable
    """Gives a plain value, from a random generator."""
    give: Callable = lambda value, module: value
    """Makes a new argument from a plain value."""
    read: Callable = lambda result: result
    """Gives the plain value of a result."""


class Fleeting(Sequence):
    """Makes each item anew when asked, so that only the glue can keep it alive."""

    def __init__(self, values, make):
        self.values, self.make = values, make

    def __len__(self):
        return len(self.values)

    def __getitem__(self, index):
        return self.make(self.values[index])


def whole(cpp, least, most):
    return Sampled("int", cpp, lambda rng: rng.choice([least, most, rng.randint(least, most)]))


def text(cpp):
    return Sampled(
        "str", cpp, lambda rng: "é" + "".join(rng.choices("abc", k=30)), lambda value, _: value[:1] + value[1:]
    )


def data(cpp):
    return Sampled("bytes", cpp, lambda rng: rng.randbytes(20), lambda value, _: bytes(bytearray(value)))


def box(cpp, declared="Box"):
    return Sampled(declared, cpp, lambda rng: rng.randint(0, 99), lambda value, m: m.Box(value), lambda box: box.number)


def array(cpp):
    def draw(rng):
        return [rng.randint(0, 99) for _ in range(rng.randint(1, 5))]

    def give(value, _):
        return np.array(value, "f8" if value[0] % 2 else "i4")

    return Sampled("NDArray[float, 1]", cpp, draw, give, np.ndarray.tolist)


KEYS = [
    whole("short", -(2**15), 2**15 - 1),
    whole("unsigned", 0, 2**32 - 1),
    text("std::string"),
    text("std::string_view"),
]
LEAVES = [
    *KEYS,
    whole("std::int8_t", -128, 127),
    whole("long long", -(2**63), 2**63 - 1),
    text("const char*"),
    data("std::string_view"),
    data("std::vector<std::uint8_t>"),
    box("Box"),
    box("const Box*"),
    box("std::shared_ptr<Box>", "Shared[Box]"),
    array("std::vector<double>"),
    array("std::span<const double>"),
    Sampled("bool", "bool", lambda rng: rng.random() < 0.5),
    Sampled("float", "float", lambda rng: rng.randint(-99, 99) / 4),
    Sampled("complex", "std::complex<float>", lambda rng: complex(rng.randint(0, 9), 0.5)),
    Sampled("timedelta", "std::chrono::seconds", lambda rng: timedelta(seconds=rng.randint(-999, 999))),
]


def list_of(rng, depth):
    item = sample(rng, depth)
    return Sampled(
        f"list[{item.declared}]",
        f"std::{rng.choice(['vector', 'deque', 'list'])}<{item.cpp}>",
        lambda rng: [item.draw(rng) for _ in range(rng.randint(0, 3))],
        lambda values, m: Fleeting(values, lambda value: item.give(value, m)),
        lambda result: [item.read(each) for each in result],
    )


def dict_of(rng, depth):
    key, item = rng.choice(KEYS), sample(rng, depth)
    pair = f"{key.cpp}, {item.cpp}"
    return Sampled(
        f"dict[{key.declared}, {item.declared}]",
        rng.choice([f"std::map<{pair}>", f"std::unordered_map<{pair}>", f"std::vector<std::pair<{pair}>>"]),
        lambda rng: {key.draw(rng): item.draw(rng) for _ in range(rng.randint(0, 3))},
        lambda values, m: {key.give(each, m): item.give(value, m) for each, value in values.items()},
        lambda result: {each: item.read(value) for each, value in result.items()},
    )


def tuple_of(rng, depth):
    first, second = sample(rng, depth), sample(rng, depth)
    return Sampled(
        f"tuple[{first.declared}, {second.declared}]",
        f"std::{rng.choice(['pair', 'tuple'])}<{first.cpp}, {second.cpp}>",
        lambda rng: (first.draw(rng), second.draw(rng)),
        lambda values, m: (first.give(values[0], m), second.give(values[1], m)),
        lambda result: (first.read(result[0]), second.read(result[1])),
    )


def optional_of(rng, depth):
    item = rng.choice([rng.choice(LEAVES), list_of(rng, max(depth - 1, 0))])
    return Sampled(
        f"{item.declared} | None",
        f"std::optional<{item.cpp}>",
        lambda rng: rng.choice([None, item.draw(rng), item.draw(rng)]),
        lambda value, m: None if value is None else item.give(value, m),
        lambda result: None if result is None else item.read(result),
    )


def union_of(rng, depth):
    first, second = rng.choice(KEYS), rng.choice([list_of, dict_of, tuple_of])(rng, max(depth - 1, 0))

    def member(value):
        return first if isinstance(value, int | str) else second

    return Sampled(
        f"{first.declared} | {second.declared}",
        f"std::variant<{first.cpp}, {second.cpp}>",
        lambda rng: rng.choice([first, second]).draw(rng),
        lambda value, m: member(value).give(value, m),
        lambda result: member(result).read(result),
    )


def sample(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(LEAVES)
    return rng.choice([list_of, list_of, dict_of, tuple_of, optional_of, union_of])(rng, depth - 1)


def sampled_types(seed, count):
    rng = random.Random(seed)
    return [sample(rng, rng.randint(1, 3)) for _ in range(count)]


def header(types):
    names = "chrono complex cstdint deque functional list map memory optional span string unordered_map variant vector"
    lines = ["#pragma once", *(f"#include <{name}>" for name in names.split())]
    lines.append("struct Box { int number; std::string padding = std::string(40, '.'); };")
    for number, each in enumerate(types):
        lines.append(f"""
using T{number} = {each.cpp};
struct Case{number} {{
  T{number} field{{}};
  virtual ~Case{number}() = default;
  virtual T{number} overridden(const T{number}& value) {{ return value; }}
  T{number} argument(T{number} value) {{ return value; }}
  T{number} override(const T{number}& value) {{ return overridden(value); }}
  T{number} callback(const std::function<T{number}(T{number})>& function, T{number} value) {{ return function(value); }}
}};""")
    return "\n".join(lines)


def declarations(types):
    classes = {"Box": {"init": {"args": {"number": "int32"}}, "fields": {"number": "int"}}}
    for number, each in enumerate(types):
        value = {"type": each.declared, "cpp_type": each.cpp}
        function = {
            "type": f"Callable[[{each.declared}], {each.declared}]",
            "cpp_type": f"std::function<T{number}(T{number})>",
        }
        echo = {"args": {"value": value}, "returns": each.declared}
        methods = {"argument": echo, "override": echo, "overridden": {**echo, "virtual": True}}
        methods["callback"] = {**echo, "args": {"function": function, "value": value}}
        classes[f"Case{number}"] = {"init": {}, "fields": {"field": each.declared}, "methods": methods}
    return {"module": "sample", "includes": "sample.h", "one_unit": True, "classes": classes}


def round_trip(module, case, each, position, value):
    def anew(given):
        return each.give(each.read(given), module)

    if position == "argument":
        return case().argument(each.give(value, module))
    if position == "callback":
        return case().callback(anew, each.give(value, module))
    if position == "override":
        return type("Sub", (case,), {"overridden": staticmethod(anew)})().override(each.give(value, module))
    holder = case()
    holder.field = each.give(value, module)
    earlier = holder.field
    holder.field = each.give(value, module)
    assert each.read(earlier) == value
    return holder.field


def main(seed, count):
    import sample as module

    rng, trips = random.Random(seed), 0
    for number, each in enumerate(sampled_types(seed, count)):
        for position in POSITIONS * 10:
            value = each.draw(rng)
            result = each.read(round_trip(module, getattr(module, f"Case{number}"), each, position, value))
            assert result == value, (each.declared, each.cpp, position, value, result)
            trips += 1
    print(trips)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
