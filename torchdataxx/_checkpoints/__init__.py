"""What `state_dict` and `load_state_dict` do: the engine gives and takes plain values, and the rest happens here."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _version_1, _version_2
from ._model import Contents, Pipeline, Place, Placements
from ._regrouping import place_for

_READERS = {1: _version_1.read, _version_2.VERSION: _version_2.read}


def save_state(stages: list[dict[str, Any]], checkpoint: dict[str, Any]) -> dict[str, Any]:
    place = Place(checkpoint["epoch"], checkpoint["seeds"], checkpoint["states"], checkpoint["may_roll_over"])
    return _version_2.write(Pipeline(stages), Placements.of(checkpoint["placements"]), place)


def load_state(stages: list[dict[str, Any]], current: dict[str, Any], state: object) -> dict[str, Any]:
    """Where this rank goes on. `state` is one rank's state, or a sequence of all ranks'."""
    pipeline, placements = Pipeline(stages), Placements.of(current["placements"])
    states = state if isinstance(state, Sequence) and not isinstance(state, str | bytes) else [state]
    if not states:
        raise ValueError("the list of states is empty")
    try:
        contents = Contents.joined(pipeline, [_read(pipeline, one) for one in states])
        place = place_for(pipeline, contents, placements)
        _require_same_seeds(pipeline, place.seeds, current["seeds"])
    except (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        # The readers assume what state_dict() wrote, so anything else fails in one of these ways.
        raise ValueError(f"the state is damaged ({type(error).__name__}: {error!s:.200})") from None
    return vars(place)


def _read(pipeline: Pipeline, state: object) -> Contents:
    if not isinstance(state, Mapping) or "version" not in state:
        raise ValueError("this is not a sampler's state, which is a dict with a 'version'")
    if state["version"] not in _READERS:
        raise ValueError(f"the state has format version {state['version']!r:.20}; upgrade torchdataxx to read it")
    return _READERS[state["version"]](pipeline, state)


def _require_same_seeds(pipeline: Pipeline, saved: list[int | None], current: list[int | None]) -> None:
    """A source without a seed of its own takes the saved one."""
    by_id: dict[int, int] = {}
    for stage, seed, own in zip(pipeline, saved, current, strict=True):
        if seed is None:
            continue
        if stage.has_own_seed and seed != own:
            raise ValueError(f"the state was saved with seed={seed}, but this pipeline has seed={own}")
        if by_id.setdefault(stage.id, seed) != seed:
            raise ValueError(f"the state has two sources with different seeds where this pipeline has one {stage.name}")
