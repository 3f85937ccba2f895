"""Which program serves a call, and what arrays its results are.

Equal pipelines share their programs, and dropping a pipeline frees nothing that a GPU may be using.
"""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from gaso import _devices, _native, _views
from gaso._chain import Chain
from gaso._libraries import Shape
from gaso._recent import Recent

MOST_PLANS = 512
MOST_CHAINS = 128


class Result(NamedTuple):
    """One of a call's outputs."""

    shape: Shape
    dtype: str
    axes: str
    format: _native.Format
    layout: _native.Layout


class Plan(NamedTuple):
    program: _native.Program
    result: Result
    further: dict[str, Result]
    counts: dict[str, int]  # The numbers that each variable has for one image.
    general_in: _native.Programs | None  # If the program's code serves every size, its cache.


class Request(NamedTuple):
    """With the input's own layout, all that decides a program."""

    chain: Chain
    device: int
    inputs: Mapping[str, _native.View]

    def key(self, source: _native.View) -> tuple[Hashable, ...]:
        further = self.inputs and tuple((name, view.key) for name, view in self.inputs.items())
        return self.chain.key, self.device, further or (), source.key


_programs: Recent[_native.Programs] = Recent()
_plans: Recent[Plan] = Recent()
_refusals: Recent[bool] = Recent()  # Of lists.


def _step(text: str) -> _native.Chain:
    return _native.Chain.parse(text.encode(), "")


def _stored_as(format: _native.Format, planar: bool) -> _native.Chain:
    return _step("planar" if planar else f"convert({format.packed_as(False).name})")


def fitted(request: Request, source: _native.View) -> _native.Chain:
    """The chain, after a step that tells it what the array's axes say."""
    format, native = source.layout.format, request.chain.native
    channels_first = "chw" in source.axes
    if not format.is_yuv and format.is_planar != channels_first:
        native = _stored_as(format, channels_first).then(native)
    return native


def _result(source: _native.View, layout: _native.Layout, axes: str) -> Result:
    axes = _views.axes_of_result(axes, source.layout.format, layout)
    return Result(_views.shape_of(layout, axes), layout.format.dtype, axes, layout.format, layout)


def with_packing(
    request: Request, source: _native.View, layout: _native.Layout, planar: bool | None
) -> _native.Chain:
    """The fitted chain, with a last step if its result must have another packing."""
    native = fitted(request, source)
    if planar is None:
        return native
    inputs = {name: view.layout for name, view in request.inputs.items()}
    format = native.output_layout(layout, inputs).format
    if format.is_planar != planar and can_be_repacked(format):
        return native.then(_stored_as(format, planar))
    return native


def _programs_for(
    request: Request, source: _native.View, layout: _native.Layout, planar: bool | None
) -> _native.Programs:
    key = (*request.key(source)[:-1], source.kind, planar)
    if known := _programs.use(key):
        return known
    native = with_packing(request, source, layout, planar)
    inputs = {name: view.layout for name, view in request.inputs.items()}
    return _programs.add(key, native.programs(request.device, inputs), MOST_CHAINS)


def _compile(
    request: Request,
    source: _native.View,
    layout: _native.Layout,
    axes: str,
    planar: bool | None,
    values: Mapping[str, list[float]] | None = None,
) -> Plan:
    """`planar` is the packing that the result must have, or None for what its axes suggest."""
    if planar is None and "chw" in axes:
        planar = True
    if _devices.is_cuda(request.device):
        _devices.check_cuda()
    programs = _programs_for(request, source, layout, planar)
    program = programs.get(layout, values or {})
    further = {name: _result(source, at, axes) for name, at in program.further_outputs.items()}
    result = _result(source, program.output, axes)
    return Plan(
        program, result, further, program.variables, programs if program.is_general else None
    )


def can_be_repacked(format: _native.Format) -> bool:
    return not format.is_yuv and not format.dtype.endswith("64")


def for_any_size(
    request: Request, source: _native.View, frames: int, axes: str, planar: bool | None = None
) -> Plan | None:
    """For up to `frames` images of the source's format, if the chain brings them to one size."""
    key = (*request.key(source)[:-1], source.kind, frames, axes, planar)
    plan = _plans.use(key)
    if plan is not None or _refusals.use(key):
        return plan
    try:
        plan = _compile(request, source, source.layout.of_any_size(frames), axes, planar)
    except _native.UsageError:
        # If the fault is not about sizes, the program for one size will report it.
        _refusals.add(key, True, MOST_PLANS)
        return None
    return _plans.add(key, plan, MOST_PLANS)


def for_view(request: Request, source: _native.View, planar: bool | None = None) -> Plan:
    key = (*request.key(source), planar)
    plan = _plans.use(key)
    if plan is not None and not (plan.general_in and plan.general_in.keeps_coming(source.layout)):
        return plan
    return _plans.add(
        key, _compile(request, source, source.layout, source.axes, planar), MOST_PLANS
    )


def for_values(request: Request, source: _native.View, values: Mapping[str, list[float]]) -> Plan:
    """For a chain whose result has a size that the values decide."""
    return _compile(request, source, source.layout, source.axes, None, values)
