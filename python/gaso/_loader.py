"""Epochs of batches, which are made while the model works."""

from __future__ import annotations

import operator
import sys
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, overload

from gaso import _native
from gaso._augment import Array, Augmenter, Batch, Data, Job, OnError, checked_seed
from gaso._pipeline import Pipeline, as_pipeline

if TYPE_CHECKING:
    from concurrent.futures import Future
    from typing import TypedDict, Unpack

    from numpy.typing import NDArray

    class Options(TypedDict, total=False):
        labels: Any
        masks: Sequence[Any] | None
        boxes: Sequence[Any] | None
        keypoints: Sequence[Any] | None
        batch_size: int
        shuffle: bool
        seed: int
        drop_last: bool
        device: object
        format: str
        rank: int | None
        world_size: int | None
        workers: int | None
        on_error: OnError
        mask_fill: int
        min_visible: float
        values: Mapping[str, Any] | None


STATE_VERSION = 1
MOST_USUAL_WORKERS = 6


def _place_in_the_group(rank: int | None, world_size: int | None) -> tuple[int, int]:
    if rank is None and world_size is None:
        group = sys.modules.get("torch.distributed")
        if group is None or not group.is_available() or not group.is_initialized():
            return 0, 1
        return group.get_rank(), group.get_world_size()
    if rank is None or world_size is None or not 0 <= rank < world_size:
        raise ValueError(f"expected a rank below a world_size, but got {rank} and {world_size}")
    return rank, world_size


class Loader(Generic[Array]):
    """Reads, decodes and filters batches on threads of its own. Each loop over it is one epoch.

    An image depends only on the seed, the epoch and its index among the items.

    Args:
        items: Paths, encoded bytes or arrays, in anything with a length and an index.
        pipeline: A pipeline or a chain's text. It must bring them to one size.
        labels, masks, boxes, keypoints: One for each item; see `Batch`.
        drop_last: Whether an epoch leaves out a last batch that would be short.
        device: With "cuda", JPEG files are decoded there too.
        library: Of the results: "numpy", "torch", "cupy" or "jax". All but NumPy's stay on the GPU.
        format: What every picture is converted to, before the pipeline.
        rank, world_size: This process's share of each epoch; by default, as `torch.distributed`
            has them. A few items are repeated to make the shares equal.
        workers: How many batches are made at once. On a GPU each takes one core.
        on_error: With "skip", a damaged file is left out of its batch, and noted in `skipped`.
        mask_fill: What masks get where the picture is filled.
        min_visible: A box is dropped once less than this share of its area is left.
        values: Numbers for the chain's `$name`s.
    """

    __module__ = "gaso"

    @overload
    def __init__(
        self: Loader[NDArray[Any]],
        items: Sequence[Any],
        pipeline: Pipeline | str,
        *,
        library: Literal["numpy"] = "numpy",
        **options: Unpack[Options],
    ) -> None: ...

    @overload
    def __init__(
        self,
        items: Sequence[Any],
        pipeline: Pipeline | str,
        *,
        library: str,
        **options: Unpack[Options],
    ) -> None: ...

    def __init__(
        self,
        items: Sequence[Any],
        pipeline: Pipeline | str,
        *,
        labels: Any = None,
        masks: Sequence[Any] | None = None,
        boxes: Sequence[Any] | None = None,
        keypoints: Sequence[Any] | None = None,
        batch_size: int = 32,
        shuffle: bool = False,
        seed: int = 0,
        drop_last: bool = False,
        device: object = "cpu",
        library: str = "numpy",
        format: str = "rgb8",
        rank: int | None = None,
        world_size: int | None = None,
        workers: int | None = None,
        on_error: OnError = "raise",
        mask_fill: int = 255,
        min_visible: float = 0.1,
        values: Mapping[str, Any] | None = None,
    ) -> None:
        pipeline = as_pipeline(pipeline)
        for name, count in (("batch_size", batch_size), ("workers", workers)):
            if count is not None and operator.index(count) < 1:
                raise ValueError(f"expected {name} to be at least 1, but got {count}")
        data = Data(items, labels, masks, boxes, keypoints)
        self._rank, self._world_size = _place_in_the_group(rank, world_size)
        self._count, self._batch_size = len(items), batch_size
        self._shuffle, self._seed, self._drop_last = shuffle, checked_seed(seed), drop_last
        self._augmenter = Augmenter(
            pipeline._chain,
            data,
            min(batch_size, len(items)),
            device=device,
            library=library,
            format=format,
            on_error=on_error,
            mask_fill=mask_fill,
            min_visible=min_visible,
            values=values,
        )
        # On the CPU each batch has every thread, so a second one only fills the gaps.
        usual = MOST_USUAL_WORKERS if self._augmenter.device >= 0 else 2
        self._workers = workers or min(usual, _native.thread_count())
        self._epoch = self._given = 0  # The items of that epoch that this rank has had.
        self._is_resumed = False
        self.skipped: dict[int, str] = {}
        """Why each damaged item has been left out so far, by its index."""

    @property
    def epoch(self) -> int:
        """The one that is under way, or else the next."""
        return self._epoch

    def set_epoch(self, epoch: int) -> None:
        """Has the next loop be this epoch. Without it, they count up from 0."""
        if not 0 <= operator.index(epoch) < 1 << 32:
            raise ValueError(f"expected an epoch from 0 to 2**32 - 1, but got {epoch}")
        if epoch != self._epoch or not self._is_resumed:
            self._epoch, self._given = int(epoch), 0

    def _order_of_things(self) -> dict[str, int]:
        return {"items": self._count, "shuffle": self._shuffle, "world_size": self._world_size}

    def state_dict(self) -> dict[str, int]:
        """What `load_state_dict` needs to go on after the last batch that was given."""
        place = {"seed": self._seed, "epoch": self._epoch, "given": self._given}
        return {"version": STATE_VERSION, **place, **self._order_of_things()}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        if state["version"] != STATE_VERSION:
            raise ValueError(
                f"this state is in version {state['version']} of gaso's format, but this gaso "
                f"reads version {STATE_VERSION}; use a newer gaso"
            )
        for name, own in self._order_of_things().items():
            if state[name] != own:
                raise ValueError(f"expected a state whose {name} is {own}, but it is {state[name]}")
        self._seed, self._epoch, self._given = state["seed"], state["epoch"], state["given"]
        self._is_resumed = True

    def _share(self) -> int:
        share = -(-self._count // self._world_size)
        return share - share % self._batch_size if self._drop_last else share

    def __len__(self) -> int:
        """The batches in an epoch."""
        return -(-self._share() // self._batch_size)

    def _indices(self, epoch: int) -> NDArray[Any]:
        import numpy

        order: NDArray[Any] = numpy.arange(self._count)
        if self._shuffle:
            # NumPy keeps a generator's raw bits from release to release, but not its shuffles.
            key = numpy.array([self._seed, epoch], numpy.uint64)
            order = numpy.random.Philox(key=key).random_raw(self._count).argsort(kind="stable")
        evened = numpy.resize(order, self._share() * self._world_size)
        return evened[self._rank :: self._world_size]

    def _job(self, indices: NDArray[Any], epoch: int) -> Job:
        job = Job(self._augmenter, indices.tolist(), self._seed, epoch)
        job.request.uses_all_threads = False
        return job

    def __iter__(self) -> Iterator[Batch[Array]]:
        from concurrent.futures import ThreadPoolExecutor

        if self._given and not self._is_resumed:  # The last loop was left early.
            self._epoch, self._given = self._epoch + 1, 0
        self._is_resumed = False
        epoch, size = self._epoch, self._batch_size
        indices = self._indices(epoch)
        starts = deque(range(self._given, len(indices), size))
        under_way: deque[Future[Job]] = deque()
        pool = ThreadPoolExecutor(self._workers, "gaso.Loader")
        try:
            while starts or under_way:
                while starts and len(under_way) <= self._workers:
                    start = starts.popleft()
                    under_way.append(pool.submit(self._job(indices[start:][:size], epoch).fill))
                job = under_way.popleft().result()
                batch = job.finish()
                self.skipped.update(batch.skipped)
                self._given += len(job.indices)
                if not starts and not under_way:
                    self._epoch, self._given = epoch + 1, 0
                if batch.indices:
                    yield batch
        finally:
            pool.shutdown(cancel_futures=True)
