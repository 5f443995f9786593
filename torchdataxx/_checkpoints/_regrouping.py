"""Where a rank goes on, when the world size or the size of batches may have changed."""

import logging
from dataclasses import replace
from typing import Any

from ._model import Contents, Pipeline, Place, Placements, Stage, State, name_of

_log = logging.getLogger("torchdataxx")

# The lead of a rank that has gone on to a later epoch.
_ALL_ROUNDS = 2**61


def place_for(pipeline: Pipeline, saved: Contents, placements: Placements) -> Place:
    is_same_world = saved.world_sizes == placements.world_sizes
    changed = saved.resized | {stage.index for stage in pipeline.distributors if not is_same_world}
    # Other batches cannot be shared out by counts of the old ones: neither the ranks' places, nor their leads.
    replans = any(
        _follows(distributor, saved.resized) and (max(saved.world_sizes) > 1 or _has_leads(distributor, saved))
        for distributor in pipeline.distributors
    )

    if saved.shared:
        place = saved.by_rank.get(placements.rank_name, saved.shared) if is_same_world else saved.shared
        if replans or not is_same_world:
            place = _with_open_shards_restarted(pipeline, place)
    elif replans or not is_same_world:
        place = _shared_out_anew(pipeline, saved, placements, replans)
    elif placements.rank_name in saved.by_rank:
        place = saved.by_rank[placements.rank_name]
        if len(saved.by_rank) > 1:
            place = replace(place, may_roll_over=False)
    else:
        raise ValueError(
            f"the state of rank {' and '.join(saved.by_rank)} cannot restore rank {placements.rank_name}, because "
            "ranks move at their own pace after this distribute(); save one state for each rank, "
            "or use tdx.trainers.AllRanks"
        )
    states = [
        state | {"regrouping": True} if state and _follows(stage, changed) else state
        for stage, state in zip(pipeline, place.states, strict=True)
    ]
    return replace(place, states=states)


def _follows(stage: Stage, indices: set[int]) -> bool:
    """Whether it is one of those stages, or downstream of one."""
    return any(stage.span.start <= index < stage.span.stop for index in indices)


def _has_leads(distributor: Stage, saved: Contents) -> bool:
    return any((place.states[distributor.index] or {}).get("leads") for place in saved.by_rank.values())


def _held(state: State) -> list[Any]:
    held: list[Any] = (state or {}).get("held", [])
    return held


def _with_open_shards_restarted(pipeline: Pipeline, place: Place) -> Place:
    """Ranks at one pace need equal counts, so the stream goes back to the round that gave the oldest open shard."""
    n_open = 0
    for stage in pipeline:
        recipes = _held(place.states[stage.index]) if stage.is_distributed else []
        for recipe in recipes:
            distributor, start = _round_of(stage.inputs[0], recipe)
            rewound = replace(place, states=list(place.states))
            rewound.states[distributor.span] = start
            rewound.states[stage.index] = None
            if (rewound.rounds(distributor) or 0) < (place.rounds(distributor) or 0):
                place = rewound
        n_open += len(recipes)
    if n_open:
        _log.warning("The stream is shared out anew, so the %d shard(s) that each rank had open start again.", n_open)
    return place


def _round_of(stage: Stage, recipe: Any) -> tuple[Stage, list[State]]:
    """The `distribute` that an element came through, and the states up to there before its round."""
    if stage.name == "distribute" and recipe["start"]:
        return stage, recipe["start"]
    if stage.name == "mix":
        return _round_of(stage.inputs[recipe["source"]], recipe["item"])
    if stage.changes_only_values:
        return _round_of(stage.inputs[0], recipe)
    raise ValueError(f"the open shards cannot be traced back through {stage.name}, so the world size cannot change")


def _shared_out_anew(pipeline: Pipeline, saved: Contents, placements: Placements, replans: bool) -> Place:
    """The stream goes on from the slowest rank, and what the old ranks held is divided among the new ones."""
    places = _all_ranks(pipeline, saved, placements)
    rank, world_size = placements.ranks[0], placements.world_sizes[0]
    epoch = min(place.epoch for place in places)
    unfinished = [place for place in places if place.epoch == epoch]
    model = unfinished[rank % len(unfinished)]

    states = list(model.states)
    for stage in pipeline:
        if stage.name == "distribute":
            states[stage.span] = _from_the_slowest(stage, places, epoch, replans)
        elif stage.is_distributed:
            old = [place.states[stage.index] for place in unfinished]
            states[stage.index] = _with_share_of_buffers(states[stage.index], old, rank, world_size)

    shard_stages = [stage for stage in pipeline if stage.reads_shards and stage.is_distributed]
    # A finite stream with equal counts comes here only because it has no seed.
    needs_equal_counts = pipeline.is_finite and all(
        stage.described["keywords"]["even"] for stage in pipeline.distributors
    )
    if shard_stages and (needs_equal_counts or any(place.seeds != model.seeds for place in places)):
        raise ValueError("the world size cannot change, since the source of these shards has no seed")
    if any(place.epoch > epoch and any(place.states) for place in places):
        _log.warning("The stream is shared out anew, so what some ranks had taken of the next epoch comes again.")
    if n_open := sum(len(_held(place.states[stage.index])) for place in unfinished for stage in shard_stages):
        _log.warning(
            "The stream is shared out anew, and the %d shard(s) that were open continue on other ranks.", n_open
        )
    # One rank may be left with nothing while the others still finish the epoch.
    return Place(epoch, model.seeds, states, may_roll_over=False)


def _all_ranks(pipeline: Pipeline, saved: Contents, placements: Placements) -> list[Place]:
    before, now = name_of(saved.world_sizes), name_of(placements.world_sizes)
    is_nested = any(stage.inputs[0].is_distributed for stage in pipeline.distributors)
    if is_nested or "," in before + now + placements.rank_name:
        raise ValueError(f"the world size cannot change from {before} to {now} with these distribute() stages")
    missing = [rank for rank in range(int(before)) if str(rank) not in saved.by_rank]
    if missing:
        change = f"a world size of {before}, but it is now {now}" if before != now else "another size of batch"
        raise ValueError(
            f"the state was saved with {change}. Ranks move at their own pace after this distribute(), so pass the "
            f"list of all {before} ranks' states; rank {missing[0]}'s is missing"
        )
    return [saved.by_rank[str(rank)] for rank in range(int(before))]


def _from_the_slowest(distributor: Stage, places: list[Place], epoch: int, replans: bool) -> list[State]:
    counts = [place.rounds(distributor) if place.epoch == epoch else _ALL_ROUNDS for place in places]
    rounds = [count for count in counts if count is not None]
    if len(rounds) < len(counts):
        raise ValueError("the world size cannot change within this epoch, which began under checkpoint version 1")
    *upstream, state = places[rounds.index(min(rounds))].states[distributor.span]
    leads = list((state or {}).get("leads", []))
    if max(rounds) > min(rounds):
        leads.append({"rounds": [count - min(rounds) for count in rounds]})
    if leads and replans:
        _log.warning("The size of batches has changed, so what some ranks had taken ahead of the others comes again.")
        leads = []
    return [*upstream, {"rounds": 0, "leads": leads}]


def _with_share_of_buffers(state: State, old: list[State], rank: int, world_size: int) -> State:
    """A share is one stretch of all that was held, so that it comes from few of the old ranks' shards."""
    total = sum(len(_held(one)) for one in old)
    if total == 0:
        return state
    share = slice(total * rank // world_size, total * (rank + 1) // world_size)
    buffer = {name: [entry for one in old if _held(one) for entry in one[name]][share] for name in ("held", "progress")}
    return (state or {}) | buffer
