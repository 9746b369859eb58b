"""Half-steps on a cluster's workers: the back end that takes the place of `Threads`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from distributed import Client, Future

from penchant.cluster.connection import LOSSES, finish, preferring, results, together
from penchant.data.rows import Rows
from penchant.errors import PenchantError
from penchant.kernels.arrays import Floats, Offsets, frozen
from penchant.kernels.dense import mean_squares
from penchant.kernels.layout import lasting, padded, padded_width
from penchant.kernels.pool import thread_count
from penchant.kernels.systems import Solution, System
from penchant.model import solving

MOST_ATTEMPTS = 10


@dataclass(frozen=True, eq=False)
class Side:
    """Shard `n` has the rows from `edges[n]` to `edges[n + 1]`."""

    shards: list[Future]
    edges: Offsets
    counts: Offsets

    @property
    def spans(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self.edges.tolist())]


@dataclass(frozen=True, eq=False)
class _Own:
    """What a half-step has for one shard's rows alone."""

    start: Floats
    """The factors to improve, or the noise to draw with."""
    shifts: Floats | None
    row_weights: Floats | None
    entries: int

    @classmethod
    def of(cls, span: slice, start: Floats, system: System, counts: Offsets) -> _Own:
        shifts, weights = (
            None if each is None else each[span] for each in (system.shifts, system.row_weights)
        )
        return cls(start[span], shifts, weights, int(counts[span].sum()))


@dataclass(frozen=True, eq=False)
class _Shared:
    """What a half-step has for all rows."""

    system: System

    def __reduce__(self) -> tuple[Callable[[System], _Shared], tuple[System]]:
        return _arrived, (self.system,)


def _arrived(system: System) -> _Shared:
    """Laid out once on each worker for its kernels: read-only, aligned, and padded for its registers."""
    sent, terms = system.partners[:2]
    vectors = lasting(len(sent), padded_width(sent.shape[1]))
    vectors[:, : sent.shape[1]], vectors[:, sent.shape[1] :] = sent, 0
    partners = system.partners._replace(
        vectors=frozen(vectors, np.float32), terms=frozen(terms.copy(), np.float32)
    )
    return _Shared(System(partners, frozen(system.precision.copy(), np.float32), system.ridge_per_entry))


@dataclass(frozen=True, eq=False)
class Workers:
    """The factors stay with the caller, and are sent for each half-step. So a lost worker loses none."""

    client: Client
    sides: tuple[Side, Side]

    @property
    def counts(self) -> list[Offsets]:
        return [side.counts for side in self.sides]

    def revalued(self, convert: Callable[[Floats], Floats]) -> Workers:
        users, items = (
            replace(
                side,
                shards=[self.client.submit(_revalued, each, convert, pure=False) for each in side.shards],
            )
            for side in self.sides
        )
        return Workers(self.client, (users, items))

    def improve(self, side: int, system: System, factors: Floats, steps: int) -> float:
        spreads = mean_squares(system.partners.vectors, self.counts[1 - side], thread_count(None))
        answers = self._half_step(self.sides[side], partial(_improve, spreads, steps), system, factors)
        for span, (rows, _) in zip(self.sides[side].spans, answers, strict=True):
            factors[span] = rows
        return float(sum(loss for _, loss in answers))

    def draw(self, side: int, system: System, noise: float, seed: int) -> Solution:
        offsets = np.append(0, np.cumsum(self.counts[side]))
        draws = solving.normal_noise(offsets, system.partners.columns, noise, seed, thread_count(None))
        answers = self._half_step(self.sides[side], _draw, system, draws)
        return Solution(*map(np.concatenate, zip(*answers, strict=True)))

    def _half_step(self, side: Side, task: Callable[..., Any], system: System, start: Floats) -> list[Any]:
        """Dask makes a lost shard again by itself. What was sent to a lost worker is sent again here."""
        owns = [_Own.of(span, start, system, side.counts) for span in side.spans]
        shared = _Shared(replace(system, shifts=None, row_weights=None))
        for _ in range(MOST_ATTEMPTS):
            with suppress(*LOSSES):
                return self._attempt(side.shards, task, shared, owns)
        raise PenchantError(f"Workers were lost {MOST_ATTEMPTS} times in one step. Look at their logs.")

    def _attempt(
        self, shards: list[Future], task: Callable[..., Any], shared: _Shared, owns: list[_Own]
    ) -> list[Any]:
        client, at_home = self.client, defaultdict(list)
        finish(client, shards)
        holders = client.who_has(shards)
        for n, shard in enumerate(shards):
            at_home[next(iter(holders[shard.key]), None)].append(n)
        send = partial(client.scatter, hash=False, timeout=1, asynchronous=True)
        parcels = [send([owns[n] for n in numbers], home and [home]) for home, numbers in at_home.items()]
        [common], *sent = together(client, [send([shared]), *parcels])  # the workers pass `shared` on
        futures = {
            n: client.submit(task, shards[n], common, own, pure=False, **preferring(home))
            for (home, numbers), parcel in zip(at_home.items(), sent, strict=True)
            for n, own in zip(numbers, parcel, strict=True)
        }
        return results(client, [futures[n] for n in range(len(shards))])


def _revalued(shard: Rows, convert: Callable[[Floats], Floats]) -> Rows:
    return replace(shard, values=convert(shard.values))


def _improve(spreads: Floats, steps: int, shard: Rows, shared: _Shared, own: _Own) -> tuple[Floats, float]:
    system, factors, width = _system(shard, shared, own), padded(own.start), own.start.shape[1]
    loss = solving.improve(shard, system, padded(spreads[None])[0], factors, steps, 1)
    return factors[:, :width], loss


def _draw(shard: Rows, shared: _Shared, own: _Own) -> Solution:
    return solving.solve(shard, _system(shard, shared, own), 1, own.start.copy())


def _system(shard: Rows, shared: _Shared, own: _Own) -> System:
    expected = len(own.start), own.entries, len(shared.system.partners.vectors)
    if (len(shard), len(shard.index), shard.columns) != expected:
        raise PenchantError(
            "The files changed during training, and a lost worker's share had to be read again."
        )
    return replace(shared.system, shifts=own.shifts, row_weights=own.row_weights)
