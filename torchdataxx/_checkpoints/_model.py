"""A pipeline and a place in it, apart from any format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

# A stage's state: a dict of named fields, or None at the start of an epoch.
State = Any


class Stage:
    """One stage as the engine describes it: see csrc/pipeline/engine/checkpoint.cpp."""

    def __init__(self, described: dict[str, Any], index: int, inputs: list[Stage]) -> None:
        self.described, self.index, self.inputs = described, index, inputs
        self.name: str = described["call"]
        self.id: int = described["id"]  # the same where mix() reaches one stage twice
        self.has_own_seed: bool = described["has_own_seed"]
        self.is_distributed: bool = described["ranks"] != "undistributed"
        # Its own state and all those upstream of it.
        self.span: slice = slice(inputs[0].span.start if inputs else index, index + 1)

    @property
    def changes_only_values(self) -> bool:
        return self.name in ("map", "zip_dataset", "stack")

    @property
    def reads_shards(self) -> bool:
        return self.name in ("sample_shard", "sample_zip_shard")


class Pipeline:
    """The stages that have a state, each after its inputs."""

    def __init__(self, described: list[dict[str, Any]]) -> None:
        self.stages: list[Stage] = []
        unused: list[Stage] = []
        for index, stage in enumerate(described):
            inputs = [unused.pop() for _ in range(stage["n_inputs"])][::-1]
            self.stages.append(Stage(stage, index, inputs))
            unused.append(self.stages[-1])
        self.last = self.stages[-1]
        self.is_finite: bool = self.last.described["finite"]
        # See Ranks in csrc/pipeline/engine/traits.h.
        self.has_own_pace: bool = self.last.described["ranks"] == "own_pace"
        self.has_own_fields: bool = self.last.described["ranks"] == "same_pace"
        self.distributors = [stage for stage in self.stages if stage.name == "distribute"]

    def __iter__(self) -> Iterator[Stage]:
        return iter(self.stages)


@dataclass(frozen=True)
class Placements:
    """What each `distribute` says of this process."""

    ranks: list[int]
    world_sizes: list[int]

    @staticmethod
    def of(placements: list[dict[str, int]]) -> Placements:
        return Placements([one["rank"] for one in placements], [one["world_size"] for one in placements])

    @property
    def rank_name(self) -> str:
        return name_of(self.ranks)


def name_of(numbers: list[int]) -> str:
    """As "3", or "3,0" if there are several `distribute` stages that disagree."""
    return str(numbers[0]) if len(set(numbers)) == 1 else ",".join(map(str, numbers))


@dataclass(frozen=True)
class Place:
    """Where one rank stands. The lists have an entry for each stage."""

    epoch: int
    seeds: list[int | None]
    states: list[State]
    # Whether it means the next epoch if nothing remains of this one.
    may_roll_over: bool = True

    def rounds(self, distributor: Stage) -> int | None:
        """How many times it has dealt an element to each rank."""
        rounds: int | None = (self.states[distributor.index] or {}).get("rounds", 0)
        return rounds


@dataclass(frozen=True)
class Contents:
    """What one or more stored states say of a pipeline that they fit."""

    world_sizes: list[int]
    # The indices of the stages that now make other batches.
    resized: set[int]
    # The place of any rank, if the ranks keep one pace.
    shared: Place | None
    by_rank: dict[str, Place] = field(default_factory=dict)

    @staticmethod
    def joined(pipeline: Pipeline, parts: list[Contents]) -> Contents:
        def step_of(part: Contents) -> object:
            place = part.shared
            return part.world_sizes, place and [place.epoch, *map(place.rounds, pipeline.distributors)]

        first = parts[0]
        if any(step_of(part) != step_of(first) or part.resized != first.resized for part in parts):
            raise ValueError("the states in the list were not saved at the same step of one run")
        by_rank = {rank: place for part in parts for rank, place in part.by_rank.items()}
        return Contents(first.world_sizes, first.resized, first.shared, by_rank)
