"""Pipelines over a Ray Dataset. Install with `pip install "gaso[ray]"`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy

from gaso import _devices
from gaso._pipeline import Pipeline

try:
    import ray.data
except ImportError as error:
    raise ImportError('gaso.ray needs Ray; run: pip install "gaso[ray]"') from error

__all__ = ["map"]


class Filter:
    """One of Ray's actors. Its process keeps the compiled programs between batches."""

    def __init__(
        self,
        pipeline: Pipeline,
        column: str,
        output: str,
        threads: int,
        as_batch: bool,
        options: Mapping[str, Any],
        columns: Mapping[str, str],
    ) -> None:
        _devices.set_threads(threads)
        self.column, self.output = column, output
        self.run = pipeline.batch if as_batch else pipeline
        self.options, self.columns = options, columns

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        for name in (self.column, *self.columns.values()):
            if name not in batch:
                raise ValueError(f"expected a column '{name}', but there are only {list(batch)}")
        values: dict[str, Any] = {name: list(batch[at]) for name, at in self.columns.items()}
        # As a list, since rows are unrelated and may differ in size.
        results = self.run(list(batch[self.column]), **self.options, **values)
        if not isinstance(results, list):
            return {**batch, self.output: results}
        if results and isinstance(results[0], tuple):
            further = {name: _column([row[1][name] for row in results]) for name in results[0][1]}
            return {**batch, self.output: _column([row[0] for row in results]), **further}
        return {**batch, self.output: _column(results)}


def _column(arrays: list[Any]) -> Any:
    if len({(array.shape, array.dtype) for array in arrays}) == 1:
        return numpy.stack(arrays)
    ragged = numpy.empty(len(arrays), object)
    for index, array in enumerate(arrays):
        ragged[index] = array
    return ragged


def map(
    pipeline: Pipeline,
    dataset: ray.data.Dataset,
    *,
    column: str = "image",
    output: str | None = None,
    layout: str | None = None,
    format: str | None = None,
    device: str = "cpu",
    values: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    as_batch: bool = False,
    workers: int | None = None,
    batch_size: int = 32,
    **ray_options: Any,
) -> ray.data.Dataset:
    """Filters the image in each row. A worker that dies is replaced, and its rows are done again.

    Args:
        column: Holds the images, which may differ in size: arrays, or the bytes of their files.
        output: Gets the results; by default they replace the images. Each `output($name)` of the
            chain becomes a column too.
        layout, format: Those of one image, as for a call of the pipeline.
        device: With "cuda", each worker takes a GPU, or the share that `num_gpus` gives.
        values: For `$name`s that are the same in every row.
        columns: For the other `$name`s, the column that holds each.
        as_batch: Uses `Pipeline.batch`, and so one program for all sizes, in place of a call on
            each image. The chain must bring them to one size.
        workers: How many there are; by default Ray adds them as the cluster allows.
        **ray_options: For `Dataset.map_batches`, such as `num_cpus`, which sets a worker's threads.
    """
    if not isinstance(pipeline, Pipeline):
        raise TypeError(f"expected a gaso.Pipeline, but got {type(pipeline).__name__}")
    if device not in ("cpu", "cuda"):
        raise ValueError(f"expected the device 'cpu' or 'cuda' (Ray picks which), not {device!r}")
    values, columns = dict(values or {}), dict(columns or {})
    wanted = {name for name, role in pipeline._chain.roles.items() if role != "output"}
    if sorted([*values, *columns]) != sorted(wanted):
        raise ValueError(
            f"expected each of the chain's variables {sorted(wanted)} once in values or columns, "
            f"but got {[*values, *columns]}"
        )
    resources = {"num_cpus": 1, **({"num_gpus": 1} if device == "cuda" else {}), **ray_options}
    threads = max(1, math.ceil(resources["num_cpus"]))
    options = {"layout": layout, "format": format, "device": device, **values}
    return dataset.map_batches(
        Filter,
        fn_constructor_args=(
            pipeline,
            column,
            output or column,
            threads,
            as_batch,
            options,
            columns,
        ),
        compute=ray.data.ActorPoolStrategy(size=workers),
        batch_size=batch_size,
        batch_format="numpy",
        zero_copy_batch=True,
        **resources,
    )
