"""The rounds of a call that all ranks make together.

Each step that can fail ends in an exchange, so no rank waits for one that has left.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import torch
from torch.distributed import ProcessGroup

from tally import _native
from tally._native import Error
from tally._partial import Function, KernelCall
from tally.distributed._ranks import Ranks
from tally.distributed._share import Piece, Share, dtensors_in


def cut_call(
    function: Function,
    /,
    *arguments: Any,
    process_group: ProcessGroup | None = None,
    **options: Any,
) -> Any:
    """`function(*arguments, **options)` on all ranks' ranges, with one process's bits.

    Each rank's arrays are the next range of the rows, in the order of `process_group`.
    With lists, every rank lists every member, and holds the next range of each.
    DTensors bring their own mesh, and must be sharded on their rows' first axis.

    Every rank gets all of each scalar result, and its own range of each array.
    """
    ranks, share, held = _meet(
        function, arguments, options, process_group, Share.require_ranges
    )
    for rank, pieces in zip(ranks.ranks, held, strict=True):
        if len(pieces) != len(held[0]):
            raise Error(
                f"{share.call.kernel.name}: rank {ranks.ranks[0]} lists "
                f"{len(held[0])} members, but rank {rank} lists {len(pieces)}; list an "
                "empty array for what a rank lacks, or use sharded_call"
            )
    cuts = [
        (
            _size_before(held, member, piece.holder),
            _size_before(held, member, len(held)),
        )
        for member, piece in enumerate(share.pieces)
    ]

    def start(call: KernelCall) -> _native.CutCall:
        return _native.CutCall(call[:-1], cuts)

    rounds = _Rounds(ranks, share, start, start)
    while rounds.left():
        rounds.advance(ranks.exchange(rounds.reduce))
    return rounds.finish()


def sharded_call(
    function: Function,
    /,
    *arguments: Any,
    process_group: ProcessGroup | None = None,
    **options: Any,
) -> Any:
    """`function(*arguments, **options)` on all ranks' elements, in any sharding.

    It takes PyTorch tensors and DTensors, and their states stay on the device. Ranks
    may list different members. Results agree with one process's to rounding, and all
    ranks get the same bits. Indices count through the shards as laid end to end.
    """
    ranks, share, held = _meet(
        function, arguments, options, process_group, Share.require_tensors
    )
    counted = [
        sum(piece.size for piece in pieces if piece.holder == place)
        for place, pieces in enumerate(held)
    ]
    first_member = sum(map(len, held[: ranks.place])) if share.is_list else 0

    def starter(first: int) -> Callable[[KernelCall], _native.ShardedCall]:
        def start(call: KernelCall) -> _native.ShardedCall:
            split = _native.ShardedCall(call[:-1], first, sum(counted), first_member)
            if share.is_list and share.has_copies() and split.writes_by_position:
                raise Error(
                    f"{call.kernel.name}: the arrays that it writes depend on the "
                    "positions of their elements, which sharded_call cannot give to "
                    "the replicated members of a list; use cut_call"
                )
            return split

        return start

    first = with_copies = sum(counted[: ranks.place])
    if share.has_copies():
        # A copy is numbered as its original is.
        with_copies = sum(
            _size_before(held, member, piece.holder)
            for member, piece in enumerate(share.pieces)
        )
    rounds = _Rounds(ranks, share, starter(with_copies), starter(first))
    record = torch.empty(0)

    def reduce() -> int:
        nonlocal record
        record = rounds.reduce()
        return len(record)

    while rounds.left():
        _require_same(ranks, ranks.exchange(reduce), "has a state of {} bytes")
        records = ranks.gather(record.to(ranks.device_for(record.device)))
        rounds.advance(records.to(record.device))
    return rounds.finish()


Split = TypeVar("Split", _native.CutCall, _native.ShardedCall)


class _Rounds(Generic[Split]):
    """A copy counts on one rank, but is written on all. That takes two calls."""

    def __init__(
        self,
        ranks: Ranks,
        share: Share,
        start: Callable[[KernelCall], Split],
        start_without_copies: Callable[[KernelCall], Split],
    ) -> None:
        self._share = share
        self._calls: list[Split] = []
        self._states: Any = None

        def begin() -> int:
            self._calls.append(start(share.call))
            if share.has_copies():
                self._calls.append(start_without_copies(share.without_copies()))
            return self._calls[0].rounds_left

        counts = ranks.exchange(begin)
        _require_same(ranks, counts, "reduces in {} passes")
        self._left = counts[0]

    def left(self) -> bool:
        return self._left > 0

    def reduce(self) -> Any:
        self._join()
        return self._calls[-1].reduce()

    def advance(self, states: Any) -> None:
        """Leaves the work to the next step, whose failure the others will hear of."""
        self._states = states
        self._left -= 1

    def finish(self) -> Any:
        del self._calls[1:]
        self._join()
        return self._share.returned(self._calls[0].finish())

    def _join(self) -> None:
        if self._states is not None:
            for call in self._calls:
                call.advance(self._states)


def _meet(
    function: Function,
    arguments: Sequence[Any],
    options: dict[str, Any],
    group: ProcessGroup | None,
    check: Callable[[Share], None],
) -> tuple[Ranks, Share, list[list[Piece]]]:
    """The ranks of a call, this one's share, and the pieces that each holds."""
    mesh = next((t.device_mesh for t in dtensors_in(arguments, options)), None)
    if mesh is not None and group is not None:
        raise Error("a DTensor brings its own ranks, so leave out process_group")
    ranks = Ranks.of_group(group) if mesh is None else Ranks.of_mesh(mesh)
    shares = []

    def announce() -> tuple[str, list[tuple[int, int]]]:
        share = Share(function, arguments, options, ranks, mesh)
        check(share)
        shares.append(share)
        return share.description(), [(p.holder, p.size) for p in share.pieces]

    descriptions, held = zip(*ranks.exchange(announce), strict=True)
    _require_same(ranks, descriptions, "calls {}")
    return ranks, shares[0], [list(map(Piece._make, pieces)) for pieces in held]


def _size_before(held: list[list[Piece]], member: int, place: int) -> int:
    """The elements of a member that count on the ranks before this place."""
    pieces = enumerate(pieces[member] for pieces in held[:place])
    return sum(piece.size for i, piece in pieces if piece.holder == i)


def _require_same(ranks: Ranks, values: Sequence[object], phrase: str) -> None:
    for rank, value in zip(ranks.ranks, values, strict=True):
        if value != values[0]:
            raise Error(
                "the ranks disagree: "
                f"rank {ranks.ranks[0]} {phrase.format(values[0])}, "
                f"but rank {rank} {phrase.format(value)}"
            )
