"""The migration from checkpoints of format version 1.

There a stage was known by a line of text. Its position was a tree of lists, a *mark*, which held the marks upstream
and the *recipes* of whatever it had in its buffers. Everything that depends on that layout is in this file.
"""

import logging
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._comparing import different_pipeline, is_call, is_dataset
from ._model import Contents, Pipeline, Place, Stage, State, name_of

_SOURCES = ("iterate", "permute_sample", "sample")
_ANY_SIZE = r"([\d.e+-]+|\[\[.*\]\])"
_FORMER_DEFAULTS = [("phonemize_transform", "lower", False)]  # which its lines left out
_MASK = 2**64 - 1


def read(pipeline: Pipeline, state: Mapping[str, Any]) -> Contents:
    if state["checksum"] != f"{_derive(_hash(state['position']), state['epoch'], *state['seeds']):x}":
        raise ValueError("the state is damaged: its checksum does not match")
    distinct = list(
        {stage.id: stage for stage in pipeline}.values()
    )  # it listed a stage once, however often it is used
    resized = _resized_ids(distinct, state["stages"])
    seeds = _by_id([stage for stage in distinct if stage.name in (*_SOURCES, "mix")], state["seeds"])
    placements = _by_id([stage for stage in distinct if stage.name == "distribute"], state["ranks"])

    # bucket_by_duration now makes other batches, which it does by itself from the clips that are not yet in one.
    epoch, mark = state["epoch"], state["position"]
    if mark is not None and _ranks_would_part(pipeline, placements):
        logging.getLogger("torchdataxx").warning(
            "This state of version 1 cannot keep the ranks in step, so the pass starts again."
        )
        epoch, mark = epoch if pipeline.is_finite else epoch + 1, None
    states = list(_Migration(pipeline, placements).states(pipeline.last, mark))
    place = Place(epoch, [seeds.get(stage.id) for stage in pipeline], states)

    ranks, world_sizes = ([placements[stage.id][part] for stage in pipeline.distributors] for part in (0, 1))
    indices = {stage.index for stage in pipeline if stage.id in resized}
    return Contents(world_sizes, indices, None if pipeline.has_own_pace else place, {name_of(ranks): place})


def _by_id(stages: list[Stage], values: list[Any]) -> dict[int, Any]:
    if len(stages) != len(values):
        raise ValueError("the state is damaged: its seeds or ranks do not fit its stages")
    return {stage.id: value for stage, value in zip(stages, values, strict=True)}


def _ranks_would_part(pipeline: Pipeline, placements: dict[int, Any]) -> bool:
    """Whether ranks that stand at different places would now make different batches, and share those out."""
    regrouped = any(
        placements[distributor.id][1] > 1 and stage.name == "bucket_by_duration"
        for distributor in pipeline.distributors
        for stage in pipeline.stages[distributor.span]
    )
    later = (stage for stage in pipeline if stage.is_distributed and not stage.changes_only_values)
    return regrouped and pipeline.has_own_pace and any(stage.name not in ("distribute", "batch") for stage in later)


def _derive(seed: int, *numbers: int) -> int:
    for number in numbers:
        seed = _scramble(_scramble(seed + 0x9E3779B97F4A7C15) + number)
    return seed


def _scramble(number: int) -> int:
    number &= _MASK
    number = (number ^ number >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    number = (number ^ number >> 27) * 0x94D049BB133111EB & _MASK
    return number ^ number >> 31


def _hash(tree: Any) -> int:
    if tree is None:
        return 0
    if isinstance(tree, int):
        return _derive(1, tree)
    return 3 if isinstance(tree, str) else _derive(2, *map(_hash, tree))


def _resized_ids(stages: list[Stage], lines: list[str]) -> set[int]:
    resized = set()
    for stage, line in zip(stages, lines, strict=False):
        described = stage.described
        if re.fullmatch(_line_pattern(described, ()), line):
            continue
        if not re.fullmatch(_line_pattern(described, described["size_keywords"]), line):
            dataset = described.get("dataset")
            data = f" over {dataset['size']} keys with hash {dataset['keys']}" if dataset else ""
            raise different_pipeline(line, _display(described) + data)
        resized.add(stage.id)
    if len(lines) != len(stages):
        extra = min(len(lines), len(stages))
        raise different_pipeline(*((lines[extra], None) if extra < len(lines) else (None, stages[extra].name)))
    return resized


def _display(value: Any) -> str:
    if not (isinstance(value, dict) and "keywords" in value):
        return "a dataset" if is_dataset(value) else repr(value)
    given = (f"{name}={_display(one)}" for name, one in value["keywords"].items() if name not in value["defaults"])
    return f"{value['call']}({', '.join([*map(_display, value['positional']), *given])})"


def _line_pattern(stage: dict[str, Any], any_size: Any) -> str:
    """Matches the line that version 1 had for a stage with these values."""
    keywords = {name: value for name, value in stage["keywords"].items() if name not in stage["free_keywords"]}
    call = stage | {"keywords": keywords}
    if stage["call"] in _SOURCES:
        epochs = 1 if stage["call"] == "iterate" else keywords.get("epochs")
        call |= {"keywords": {"epochs": epochs}, "defaults": []}
    elif stage["call"] == "mix":
        call |= {"positional": [], "keywords": {"weights": stage["positional"][0]}}
    pattern = _call_pattern(call, any_size)
    if dataset := stage.get("dataset"):
        pattern += f" over {dataset['size']} keys with hash {dataset['keys']}"
        pattern += " and transforms with hash [0-9a-f]+" if dataset["transforms"] else ""
    return pattern


def _call_pattern(call: dict[str, Any], any_size: Any = ()) -> str:
    if call["keywords"].get("func") == "python":
        return "python"
    arguments = [_value_pattern(value) for value in call["positional"]]
    for name, value in call["keywords"].items():
        text = _ANY_SIZE if name in any_size else _value_pattern(value)
        was_default = (call["call"], name, value) in _FORMER_DEFAULTS
        is_optional = name in call["defaults"] or was_default or name in any_size  # it lacked some of today's limits
        arguments.append(f"(?:(?:, )?{name}={text})" + ("?" if is_optional else ""))
    return rf"{call['call']}\({''.join(arguments)}\)"


def _value_pattern(value: Any) -> str:
    if is_call(value):
        return _call_pattern(value)
    if is_dataset(value):
        return r"Dataset\(\d+ items?\).*" if value["transforms"] else rf"Dataset\({value['size']} items?\)"
    if isinstance(value, dict):
        return r"\{" + ", ".join(f"'{re.escape(name)}': {_value_pattern(one)}" for name, one in value.items()) + r"\}"
    if isinstance(value, list):
        return r"\[" + ", ".join(map(_value_pattern, value)) + r"\]"
    if isinstance(value, float):  # it took whichever was shorter
        forms = (np.format_float_positional(value, trim="0"), np.format_float_scientific(value, trim="-"))
        return f"(?:{'|'.join(map(re.escape, forms))})"
    return re.escape(f"'{value}'" if isinstance(value, str) else str(value))


def _entries(ledger: Any) -> list[Any]:
    """A ledger was a tree of some height, whose leaves were each an entry and its order of arrival."""
    height, root = ledger or (0, None)
    nodes = [root]
    for _ in range(min(height, 20)):
        nodes = [child for node in nodes for child in node or []]
    return [entry for _, entry in sorted(filter(None, nodes), key=lambda leaf: leaf[0])]


class _Migration:
    def __init__(self, pipeline: Pipeline, placements: dict[int, Any]) -> None:
        self._has_own_pace, self._placements = pipeline.has_own_pace, placements

    def states(self, stage: Stage, mark: Any) -> Iterator[State]:
        """Those of the stage and all upstream of it."""
        if mark is None:
            yield from (None for _ in range(stage.span.start, stage.span.stop))
        elif stage.name in _SOURCES:
            yield {"position": mark}
        elif stage.changes_only_values or stage.name == "batch":
            yield from self.states(stage.inputs[0], mark)
            yield None
        elif stage.name == "mix":
            draws, marks = mark
            for source, source_mark in zip(stage.inputs, marks, strict=True):
                yield from self.states(source, source_mark)
            yield {"draws": draws}
        else:
            upstream, own, *_ = mark
            yield from self.states(stage.inputs[0], upstream)
            yield self._distribute(stage, upstream) if stage.name == "distribute" else self._state(stage, own)

    def _distribute(self, stage: Stage, upstream: Any) -> State:
        _, world_size = self._placements[stage.id]
        source = _before_maps(stage.inputs[0])
        if source.name not in (*_SOURCES, "mix"):
            return {"rounds": None if self._has_own_pace else 1}
        taken = upstream[0] if source.name == "mix" else upstream
        return {"rounds": (taken + world_size - 1) // world_size}

    def _state(self, stage: Stage, own: Any) -> State:
        def holding(entries: list[Any]) -> dict[str, Any]:
            held = [self._recipe(stage.inputs[0], recipe) for recipe, _ in entries]
            return {"held": held, "progress": [progress for _, progress in entries]}

        if own is None:
            return None
        if stage.name == "flatten":
            batch, given, *_ = own
            return holding([(batch, given)])
        if stage.name in ("bucket", "rotary_cache"):
            return holding([(recipe, 0) for recipe in _entries(own)])
        if stage.name == "bucket_by_duration":
            pile, ready, *_ = own
            clips = [clip for batch in _entries(ready) for clip in batch] + _entries(pile)
            return holding([(clip, 0) for clip in clips]) | {"regrouping": True}
        if stage.reads_shards:
            visits, _ = own
            return holding(visits)
        if stage.name == "skip_errors":
            errors, previous = own
            return {"previous": self._recipe(stage.inputs[0], previous), "own": {"errors": errors}}
        inputs, rate = own  # of segment or segment_classwise
        return holding(_entries(inputs)) | {"unit": rate}

    def _recipe(self, stage: Stage, recipe: Any) -> Any:
        def of_input(inner: Any, index: int = 0) -> Any:
            return self._recipe(stage.inputs[index], inner)

        if recipe is None or isinstance(recipe, str) or stage.name in _SOURCES:  # text was a failure's message
            return recipe
        if stage.name in ("batch", "bucket", "bucket_by_duration"):
            return list(map(of_input, recipe))
        if stage.name in ("segment", "segment_classwise"):
            return [{"input": of_input(piece), "start": start, "length": length} for piece, start, length in recipe]
        if stage.name == "distribute":
            return self._round(stage, recipe)
        if stage.changes_only_values or stage.name in ("filter", "segment_slicing"):
            return of_input(recipe)
        first, second = recipe
        if stage.name == "mix":
            return {"source": first, "item": of_input(second, first)}
        if stage.name == "flatten":
            return {"batch": of_input(first), "index": second}
        if stage.name == "rotary_cache":
            return {"item": of_input(first), "previous": of_input(second)}
        if stage.name == "skip_errors":
            return {"input": of_input(first), "dropped": second or []}
        return {"shard": of_input(first), "position": second}

    def _round(self, stage: Stage, members: list[Any]) -> Any:
        rank, world_size = self._placements[stage.id]
        if self._has_own_pace:
            return self._recipe(stage.inputs[0], members[rank])
        if _before_maps(stage.inputs[0]).name in _SOURCES:
            position = members[0]
            return {"start": [*self.states(stage.inputs[0], position), {"rounds": position // world_size}]}
        return {"start": [], "members": [self._recipe(stage.inputs[0], member) for member in members]}


def _before_maps(stage: Stage) -> Stage:
    return _before_maps(stage.inputs[0]) if stage.changes_only_values else stage
