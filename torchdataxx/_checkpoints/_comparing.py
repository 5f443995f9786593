"""Whether a state is from this pipeline, by the fingerprints of its stages. See csrc/item/fingerprint.h."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

from ._model import Pipeline, Stage

_CALL = {"call", "positional", "keywords", "defaults"}
_DATASET = {"size", "keys", "transforms", "lengths"}


def fingerprint(stage: Stage) -> dict[str, Any]:
    described = stage.described
    keywords = {name: value for name, value in described["keywords"].items() if name not in described["free_keywords"]}
    kept = {name: described[name] for name in ("call", "positional", "dataset", "other_data") if described.get(name)}
    return kept | {"keywords": keywords}


def resized_stages(pipeline: Pipeline, saved: list[dict[str, Any]]) -> set[int]:
    """The indices of the stages whose sizes of batch have changed. Any other change is an error that names it."""
    for theirs, ours in itertools.zip_longest((stage["call"] for stage in saved), (stage.name for stage in pipeline)):
        if theirs != ours:
            raise different_pipeline(theirs, ours)
    resized = set()
    for theirs, stage in zip(saved, pipeline, strict=True):
        ours = stage.described | fingerprint(stage)
        for name in ours["size_keywords"]:
            size = theirs["keywords"].get(name)  # a limit that is newer than the state was None
            if size != ours["keywords"][name]:
                resized.add(stage.index)
                ours["keywords"][name] = size
        for change in _changed_call(theirs, ours):
            raise ValueError(f"the state is from a different pipeline: {change}")
        for change in _changed_data(theirs, ours):
            raise ValueError(f"the state is from other data: {change}")
    return resized


def different_pipeline(theirs: str | None, ours: str | None) -> ValueError:
    theirs, ours = theirs or "no more stages", ours or "no more stages"
    return ValueError(f"the state is from a different pipeline: where it has {theirs}, this one has {ours}")


def is_call(value: object) -> bool:
    return isinstance(value, dict) and value.keys() == _CALL


def is_dataset(value: object) -> bool:
    return isinstance(value, dict) and value.keys() - {"content"} == _DATASET


def _changed_data(saved: dict[str, Any], current: dict[str, Any]) -> Iterator[str]:
    if "dataset" in current:
        yield from _changed_dataset(f"the dataset of {current['call']}", saved["dataset"], current["dataset"])
    before, now = saved.get("other_data"), current.get("other_data")
    if before and now and before["unknown"] == now["unknown"] and before["known"] != now["known"]:
        yield f"{current['call']} read {before['known']}, and now reads {now['known']}"


def _changed_call(saved: dict[str, Any], current: dict[str, Any]) -> Iterator[str]:
    function = current["call"]
    if saved["call"] != function:
        yield f"where it has {_summary(saved)}, this one has {_summary(current)}"
        return
    for before, now in itertools.zip_longest(saved.get("positional", []), current["positional"]):
        yield from _changed_value(f"the argument of {function}", before, now)
    for name in saved["keywords"] | current["keywords"]:
        # A later release may add an option, which at its default does what was done before.
        if name in saved["keywords"] or name not in current["defaults"]:
            before, now = saved["keywords"].get(name), current["keywords"].get(name)
            yield from _changed_value(f"the {name} of {function}", before, now)


def _changed_value(what: str, saved: Any, current: Any) -> Iterator[str]:
    if is_call(saved) and is_call(current):
        yield from _changed_call(saved, current)
    elif is_dataset(saved) and is_dataset(current):
        yield from _changed_dataset(what, saved, current)
    elif json.dumps(saved) != json.dumps(current):  # by which nan equals nan
        yield f"{what} was {_summary(saved)}, and is now {_summary(current)}"


def _changed_dataset(what: str, saved: dict[str, Any], current: dict[str, Any]) -> Iterator[str]:
    if saved["size"] != current["size"]:
        yield f"{what} had {saved['size']} items, and now has {current['size']}"
    if saved["keys"] != current["keys"]:
        yield f"{what} has other keys"
    for name, lengths in current["lengths"].items():
        if saved["lengths"].get(name) != lengths:
            yield f"{what} has other values of '{name}' under the same keys"
    if saved.get("content") != current.get("content"):
        yield f"{what} has other content under the same keys"
    for before, now in itertools.zip_longest(saved["transforms"], current["transforms"]):
        yield from _changed_value(f"a transform of {what}", before, now)


def _summary(value: Any) -> str:
    if is_call(value):
        return "a Python callable" if value["keywords"].get("func") == "python" else str(value["call"])
    return "a dataset" if is_dataset(value) else f"{value!r:.200}"
