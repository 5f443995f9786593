"""The stored form of a state. docs/checkpoints.md describes it.

torch.distributed.checkpoint stores each key of a dict once for all ranks, and loads only the keys that a fresh state
has. So the keys depend on the pipeline alone, all that varies is JSON text, and what differs by rank is under `ranks`.
"""

import json
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ._comparing import fingerprint, resized_stages
from ._model import Contents, Pipeline, Place, Placements, Stage, State

VERSION = 2


def write(pipeline: Pipeline, placements: Placements, place: Place) -> dict[str, Any]:
    world = {"world_sizes": placements.world_sizes}
    own: dict[str, Any] | None = None
    if pipeline.has_own_pace:
        common, own = {}, _by_name(pipeline, place) | {"may_roll_over": place.may_roll_over}
    elif pipeline.has_own_fields:
        shared, own_fields = zip(*map(_split, pipeline, place.states), strict=True)
        common = _by_name(pipeline, replace(place, states=list(shared)))
        own = {"states": _named(pipeline, list(own_fields))}
    else:
        common = _by_name(pipeline, place)

    state: dict[str, Any] = {"version": VERSION}
    if not (pipeline.has_own_pace and pipeline.is_finite):  # or the ranks may be in different epochs
        state["epoch"] = place.epoch
    state["stages"] = [_text(fingerprint(stage)) for stage in pipeline]
    state["position"] = _sealed(world | common)
    if own is not None:
        state["ranks"] = {placements.rank_name: _sealed(world | own)}
    return state


def read(pipeline: Pipeline, state: Mapping[str, Any]) -> Contents:
    resized = resized_stages(pipeline, [_parsed(text) for text in state["stages"]])
    common = _unsealed(state["position"])
    ranks = {rank: _unsealed(text) for rank, text in state.get("ranks", {}).items()}
    # A partial load with torch.distributed.checkpoint leaves a new rank's fresh part beside the old ones.
    ranks = {rank: own for rank, own in ranks.items() if own["world_sizes"] == common["world_sizes"]}
    if pipeline.has_own_pace:
        return Contents(common["world_sizes"], resized, None, {r: _place(pipeline, own) for r, own in ranks.items()})

    shared = _place(pipeline, common)
    if state["epoch"] != shared.epoch:
        raise ValueError("the state is damaged: its epoch is not that of its position; use set_epoch() to change it")
    by_rank = {
        rank: replace(shared, states=list(map(_rejoined, shared.states, _listed(pipeline, own["states"]))))
        for rank, own in ranks.items()
    }
    return Contents(common["world_sizes"], resized, shared, by_rank)


def _split(stage: Stage, state: State) -> tuple[State, State]:
    if not (stage.is_distributed and state and "own" in state):
        return state, None
    return {name: value for name, value in state.items() if name != "own"}, state["own"]


def _rejoined(state: State, own: State) -> State:
    return state if state is None or own is None else state | {"own": own}


def _by_name(pipeline: Pipeline, place: Place) -> dict[str, Any]:
    return {"epoch": place.epoch, "seeds": _named(pipeline, place.seeds), "states": _named(pipeline, place.states)}


def _place(pipeline: Pipeline, stored: dict[str, Any]) -> Place:
    seeds, states = _listed(pipeline, stored["seeds"]), _listed(pipeline, stored["states"])
    return Place(stored["epoch"], seeds, states, stored.get("may_roll_over", True))


def _key(stage: Stage) -> str:
    return f"{stage.index} {stage.name}"


def _named(pipeline: Pipeline, values: list[Any]) -> dict[str, Any]:
    return {_key(stage): value for stage, value in zip(pipeline, values, strict=True) if value is not None}


def _listed(pipeline: Pipeline, named: dict[str, Any]) -> list[Any]:
    return [named.get(_key(stage)) for stage in pipeline]


def _text(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise ValueError(f"the state is damaged: it holds text that is not JSON ({error})") from None


def _sealed(part: dict[str, Any]) -> str:
    text = _text(part)
    return f"{zlib.crc32(text.encode()):08x} {text}"


def _unsealed(sealed: str) -> Any:
    checksum, _, text = sealed.partition(" ")
    if checksum != f"{zlib.crc32(text.encode(errors='replace')):08x}":
        raise ValueError("the state is damaged: its checksum does not match")
    return _parsed(text)
