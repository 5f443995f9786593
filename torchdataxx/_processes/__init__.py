"""Python's part of `map(func, processes=n)`. csrc/python/processes.cpp sends the items, and ends the processes."""

from ._launch import start_process
from ._pickles import pickle_error, pickle_for_parent, pickle_for_worker, pickle_function, unpickle, unpickle_function

__all__ = [
    "pickle_error",
    "pickle_for_parent",
    "pickle_for_worker",
    "pickle_function",
    "start_process",
    "unpickle",
    "unpickle_function",
]
