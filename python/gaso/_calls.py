"""One call of a pipeline: its arguments are checked, its results are made, and its work starts."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from gaso import _devices, _native, _plans, _views
from gaso._chain import Chain
from gaso._devices import CPU
from gaso._io import is_encoded, loaded
from gaso._libraries import Library, is_on_host, is_picture, library_of
from gaso._plans import Plan, Request, Result
from gaso._runners import Runners

shared_runners = Runners()


def numbers_of(name: str, value: Any) -> list[float]:
    if type(value) in (float, int, bool):
        return [float(value)]
    import numpy

    if not is_on_host(value):
        raise ValueError(f"expected the numbers for ${name} in host memory, not on a GPU")
    try:
        array = numpy.asarray(value)
    except (ValueError, RuntimeError) as error:
        raise ValueError(f"expected an array of numbers for ${name}: {error}") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"expected numbers for ${name}, but got {value!r:.60}")
    if array.size == 0:
        raise ValueError(f"expected at least one number for ${name}")
    numbers: list[float] = array.astype(float).ravel().tolist()
    return numbers


def stands_for_image(chain: Chain, name: str, value: Any) -> bool:
    role = chain.roles.get(name)
    if role is None:
        used = ", ".join(f"${known}" for known in chain.roles) or "no variables"
        raise TypeError(f"unexpected argument '{name}'; the chain has {used}")
    if role == "either" and isinstance(value, (list, tuple)) and value:
        value = value[0]
    if isinstance(value, str) and not os.path.splitext(value)[1][1:].isalpha():
        return role == "image"  # Such as "2" or "0.5", which is a mistaken number and not a file.
    return role == "image" or (role == "either" and (is_encoded(value) or is_picture(value)))


class Part(NamedTuple):
    """The images of a list that one launch takes."""

    first: int
    size: int
    total: int

    def share_of(self, values: Mapping[str, Any], plan: Plan) -> dict[str, object]:
        shared = dict(values)
        for name, count in plan.counts.items():
            numbers = values.get(name)
            if not isinstance(numbers, list) or len(numbers) == count:
                continue
            if len(numbers) != count * self.total:
                raise ValueError(
                    f"expected {count} for all images or {count * self.total} in all as the "
                    f"count of numbers in ${name}, but got {len(numbers)}"
                )
            shared[name] = numbers[self.first * count : (self.first + self.size) * count]
        return shared


class Call:
    """What the images of one call have in common."""

    __slots__ = (
        "axes",
        "chain",
        "device",
        "format",
        "home",
        "library",
        "like",
        "part",
        "stream",
        "traits",
        "wants_any_gpu",
    )

    def __init__(
        self, chain: Chain, layout: str | None, format: str | None, device: object
    ) -> None:
        self.chain = chain
        self.axes = "" if layout is None else _views.axes_named(layout)
        self.format = None if format is None else _views.format_named(format)
        self.device = None if device is None else _devices.number_of(device)
        self.wants_any_gpu = device is not None and str(device) == "cuda"
        self.part: Part | None = None

    def read_first(self, image: Any) -> _native.View:
        """The first image decides the library, the device and the stream."""
        library = self.library = library_of(image)
        array = self.like = library.readable(image)
        source = _views.to_read(library, array, self.axes, self.format)
        home = self.home = source.device
        self.stream = 0
        if home != CPU:
            if self.wants_any_gpu:
                self.device = home
            if self.device is not None and self.device != home:
                raise ValueError(
                    f"expected an array on {_devices.name_of(self.device)} or in host memory, but "
                    f"it is on cuda:{home}; gaso does not move arrays off their GPU"
                )
            _devices.check_cuda()
            self.stream = library.stream(home)
        elif self.device is not None and _devices.is_cuda(self.device):
            _devices.check_cuda()
        self.traits = library.traits_of(image)
        return _views.described(source, self.traits)

    def request(self, inputs: Mapping[str, _native.View]) -> Request:
        device = self.home if self.device is None else self.device
        return Request(self.chain, device, inputs)

    def check_fellow(self, role: str, library: Library, view: _native.View | None = None) -> None:
        # In host memory there are no streams to disagree about.
        if library is not self.library and self.home != CPU:
            raise TypeError(f"expected {role} to be of {self.library.name}, not {library.name}")
        if view is not None and view.device != self.home:
            raise ValueError(
                f"expected {role} on {_devices.name_of(self.home)}, as the input is, "
                f"but it is on {_devices.name_of(view.device)}"
            )

    def beside_the_first(self, image: Any, is_input: bool = False) -> Any:
        """A picture's file as an array like the first image; anything else as it is."""
        if not is_encoded(image):
            return image
        array = loaded(image, self.format, self.chain.thumbnails) if is_input else loaded(image)
        return self.library.from_host(array, self.like)

    def read_further(self, name: str, image: Any) -> _native.View:
        image = loaded(image) if self.home == CPU else self.beside_the_first(image)
        library = library_of(image)
        array = library.readable(image)
        axes = self.axes.removeprefix("n")
        axes = {len(axes): axes, len(axes) + 1: "n" + axes}.get(array.ndim, "") if axes else ""
        view = _views.to_read(library, array, axes, None)
        if view.layout.format.is_planar and "chw" not in view.axes:
            view = _views.to_read(library, library.contiguous(array), axes, None)
        self.check_fellow(f"${name}", library, view)
        return _views.described(view, library.traits_of(image))

    def finished(self, array: Any, result: Result) -> Any:
        traits = self.traits and self.traits.for_result(result.layout)
        return self.library.finished(array, result.format, traits)

    def allocate(self, result: Result) -> tuple[Any, _native.View]:
        array = self.library.empty(result.shape, result.dtype, self.like)
        return array, _native.write(self.library.export(array), result.axes, result.format)

    def to_write(self, role: str, out: Any, result: Result) -> _native.View:
        library = library_of(out)
        if not library.can_be_written:
            raise TypeError(
                f"expected {role} to be writable, which {library.name}'s arrays are not"
            )
        self.check_fellow(role, library)
        if out.shape != result.shape:
            raise ValueError(f"expected {role} of shape {result.shape}, but got {tuple(out.shape)}")
        if not library.has_type(out, result.dtype):
            raise TypeError(f"expected {role} of type {result.dtype}, but got {out.dtype}")
        exported = library.export(out)
        try:
            view = _native.write(exported, result.axes, result.format)
        except TypeError:
            raise ValueError(f"expected {role} to be writable and aligned") from None
        self.check_fellow(role, library, view)
        library.written(out)
        if library.traits_of(out) is not None:  # What it knew was of its old pixels.
            out._traits = self.traits and self.traits.for_result(result.layout)
        return view

    def start(
        self,
        runners: Runners,
        plan: Plan,
        source: _native.View | list[_native.View],
        target: _native.View,
        values: dict[str, object],
    ) -> None:
        if self.part is not None:
            values = self.part.share_of(values, plan)
        runner, idle = runners.take(plan.program, self.stream)
        try:
            runner.run(source, target, values, runners.remembers)
            if not self.library.has_streams:
                runner.wait()
        finally:
            idle.append(runner)


def packing_differs(target: _native.View, result: Result) -> bool:
    return result.format.channels > 1 and target.is_planar != result.format.is_planar


def run(
    call: Call, image: Any, out: Any, given: Mapping[str, Any], runners: Runners = shared_runners
) -> Any:
    source = call.read_first(loaded(image, call.format, call.chain.thumbnails))
    inputs: dict[str, _native.View] = {}
    values: dict[str, object] = {}
    for name, value in given.items():
        if stands_for_image(call.chain, name, value):
            values[name] = inputs[name] = call.read_further(name, value)
        elif call.chain.roles[name] != "output":
            values[name] = numbers_of(name, value)
    request = call.request(inputs)
    plan = runners.plan_for(request, source)
    result = plan.result
    spare = None
    if out is None:
        made, target = call.allocate(result)
    else:
        target = call.to_write("out", out, result)
        repacked = packing_differs(target, result)
        if not target.direct or (repacked and not can_repack(runners, result)):
            spare, target = call.allocate(result)
        elif repacked:
            plan = _plans.for_view(request, source, target.is_planar)
    further = {}
    for name, wanted in plan.further.items():
        if given.get(name) is None:
            further[name], values[name] = call.allocate(wanted)
        else:
            further[name], values[name] = given[name], call.to_write(name, given[name], wanted)
    call.start(runners, plan, source, target, values)
    if spare is not None:
        library_of(out).assign(out, spare)
    if out is None:
        out = call.finished(made, result)
    if not further:
        return out
    return out, {name: call.finished(further[name], at) for name, at in plan.further.items()}


def can_repack(runners: Runners, result: Result) -> bool:
    return not runners.remembers and _plans.can_be_repacked(result.format)
