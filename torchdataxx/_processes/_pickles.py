"""Callables, exceptions and other Python objects on their way to a worker and back."""

import io
import marshal
import pickle
import traceback
import types
import weakref
from collections.abc import Callable
from typing import Any

import cloudpickle

from ._generators import reduce_generator

# cloudpickle sends a class of the main script by value, and on its return would overwrite the original's methods with
# copies. So a worker gives back only the number by which the parent knows a class.
_sent_classes: weakref.WeakValueDictionary[int, type] = weakref.WeakValueDictionary()
_numbers_of_received: dict[type, int] = {}


class _ToWorker(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.classes: list[type] = []

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, type):
            self.classes.append(value)
            _sent_classes[id(value)] = value
        if isinstance(value, types.CodeType):  # cloudpickle drops the name of its file, which a traceback needs
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


class _FunctionToWorker(_ToWorker):
    def reducer_override(self, value: object) -> Any:
        return reduce_generator(value) or super().reducer_override(value)


class _ToParent(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, type) and value in _numbers_of_received:
            return _sent_class, (_numbers_of_received[value],)
        return super().reducer_override(value)


def _sent_class(number: int) -> type:
    return _sent_classes[number]


def pickle_for_worker(value: object, pickler_class: type[_ToWorker] = _ToWorker) -> bytes:
    file = io.BytesIO()
    pickler = pickler_class(file)
    pickler.dump(value)
    pickler.dump([(kind, id(kind), kind.__qualname__) for kind in pickler.classes])
    return file.getvalue()


def pickle_for_parent(value: object) -> bytes:
    file = io.BytesIO()
    pickler = _ToParent(file)
    pickler.dump(value)
    pickler.dump([])
    return file.getvalue()


def unpickle(pickled: bytes) -> Any:
    unpickler = pickle.Unpickler(io.BytesIO(pickled))
    value, classes = unpickler.load(), unpickler.load()
    for kind, number, name in classes:
        _numbers_of_received[kind] = number
        if kind.__qualname__ != name:  # cloudpickle shortens it, and errors would then read otherwise
            kind.__qualname__ = name
    return value


def pickle_function(function: object) -> bytes:
    import torch

    # A worker that never needs torch starts much sooner.
    default_dtype = None if torch.get_default_dtype() == torch.float32 else torch.get_default_dtype()
    try:
        return pickle_for_worker((function, default_dtype), _FunctionToWorker)
    except Exception as error:
        raise TypeError(
            f"map() cannot send this callable to other processes, since it refers to something that can't be pickled: "
            f"{error}"
        ) from error


def unpickle_function(pickled: bytes) -> object:
    function, default_dtype = unpickle(pickled)
    if default_dtype is not None:
        import torch

        torch.set_default_dtype(default_dtype)
    return function


class WorkerTraceback(Exception):
    """Stands as the cause of a worker's exception, whose own frames can't be pickled."""


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self._reduction = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduction


def pickle_error(error: BaseException) -> bytes:
    """Pickle calls an exception's class with its `args`, which goes wrong for many that define `__init__`."""
    frames = "".join(traceback.format_exception(error))
    for form in (error, _Call(_without_init, type(error), error.args, vars(error))):
        try:
            copy = cloudpickle.loads(cloudpickle.dumps(form))
            if form is not error or str(copy) == str(error):
                return pickle_for_parent(_Call(_with_frames, form, frames))
        except Exception:
            continue
    return pickle_for_parent(_Call(_with_frames, RuntimeError(f"{type(error).__name__}: {error}"), frames))


def _without_init(kind: type[BaseException], args: tuple[object, ...], attributes: dict[str, object]) -> BaseException:
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(attributes)
    return error


def _with_frames(error: BaseException, frames: str) -> BaseException:
    error.__cause__ = WorkerTraceback(f"in a worker process\n{frames}")
    return error
