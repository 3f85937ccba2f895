"""Calls on lists of images. In a batch, neighbours of one format share a launch if they can."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gaso import _calls, _native, _plans, _views
from gaso._calls import Call, Part, shared_runners
from gaso._io import is_encoded, loaded
from gaso._libraries import Shape, library_of
from gaso._plans import Plan, Result


def all_loaded(
    items: Sequence[Any],
    format: _native.Format | None = None,
    thumbnails: _native.ThumbnailLoader | None = None,
) -> list[Any]:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_native.thread_count()) as pool:
        return list(pool.map(lambda item: loaded(item, format, thumbnails), items))


class Launch(NamedTuple):
    plan: Plan
    sources: _native.View | list[_native.View]
    part: Part

    def result_for(self, count: int) -> Result:
        """The result of `count` images like these, as one array."""
        result = self.plan.result
        if isinstance(self.sources, list):
            return result._replace(shape=(count, *result.shape[1:]))
        return result._replace(shape=(count, *result.shape), axes="n" + result.axes)

    @property
    def shape(self) -> Shape:
        return self.result_for(1).shape[1:]


class Listed:
    """A list of images, and the values that a call gives with it."""

    def __init__(self, call: Call, images: Sequence[Any], given: Mapping[str, Any]) -> None:
        self.call = call
        first = next((image for image in images if not is_encoded(image)), None)
        if first is None:
            images = all_loaded(images, call.format, call.chain.thumbnails)
        first = images[0] if first is None else first
        call.read_first(first)
        library = call.library
        self.sources: list[_native.View] = []
        # Images with different profiles can then share a launch.
        needs_colours = call.chain.native.reads_colour_tags()
        for index, given_image in enumerate(images):
            try:
                image, own = given_image, library
                if type(image) is not type(first):  # It is slow to ask of every image.
                    if not is_encoded(image) and library_of(image) is not library:
                        raise TypeError(f"expected another array of {library.name}")
                    image = call.beside_the_first(image, is_input=True)
                    own = library_of(image)
                view = _views.to_read(own, own.readable(image), call.axes, call.format)
                if view.device != call.home:
                    call.check_fellow("it", own, view)
            except (TypeError, ValueError) as error:
                error.args = (f"image {index}: {error}",)
                raise
            traits = own.traits_of(image)
            if traits is not None and not needs_colours:
                traits = traits.alpha_alone()
            self.sources.append(_views.described(view, traits))
        self.values: dict[str, object] = {}
        self.inputs: dict[str, _native.View] = {}
        self.own_inputs: dict[str, list[_native.View]] = {}
        for name, value in given.items():
            self._add_value(name, value)

    def _add_value(self, name: str, value: Any) -> None:
        count = len(self.sources)
        if not _calls.stands_for_image(self.call.chain, name, value):
            self.values[name] = _calls.numbers_of(name, value)
        elif not isinstance(value, (list, tuple)):
            self.values[name] = self.inputs[name] = self.call.read_further(name, value)
        elif len(value) == count:
            self.own_inputs[name] = [self.call.read_further(name, each) for each in value]
        else:
            raise ValueError(f"expected one image or {count} for ${name}, but got {len(value)}")

    def launches(self, planar: bool | None = None) -> Iterator[Launch]:
        total = len(self.sources)
        first = 0
        for _, group in itertools.groupby(source.kind for source in self.sources):
            size = len(list(group))
            sources = self.sources[first : first + size]
            plan = None
            if not self.own_inputs and sources[0].axes[0] != "n":
                # Few capacities, so that few programs serve lists of every length.
                capacity = max(2, 1 << (size - 1).bit_length())
                request = self.call.request(self.inputs)
                plan = _plans.for_any_size(request, sources[0], capacity, sources[0].axes, planar)
            if plan is not None:
                yield Launch(plan, sources, Part(first, size, total))
            else:
                for index, source in enumerate(sources, first):
                    request = self.call.request(self._inputs_of(index))
                    plan = _plans.for_view(request, source, planar)
                    yield Launch(plan, source, Part(index, 1, total))
            first += size

    def _inputs_of(self, index: int) -> dict[str, _native.View]:
        return self.inputs | {name: views[index] for name, views in self.own_inputs.items()}

    def start(self, launch: Launch, target: _native.View) -> None:
        self.call.part = launch.part
        values = self.values | self._inputs_of(launch.part.first)
        self.call.start(shared_runners, launch.plan, launch.sources, target, values)


def run_each(call: Call, images: Sequence[Any], outs: Any, given: Mapping[str, Any]) -> list[Any]:
    total = len(images)
    own = {
        name: value
        for name, value in given.items()
        if isinstance(value, (list, tuple))
        and (_calls.stands_for_image(call.chain, name, value) or call.chain.roles[name] == "output")
    }
    outs = [None] * total if outs is None else outs
    for name, value in {"out": outs, **own}.items():
        if not isinstance(value, (list, tuple)) or len(value) != total:
            raise ValueError(f"expected {name} to be a list of {total} arrays; batch() fills one")
    results = []
    for index, image in enumerate(images):
        call.part = Part(index, 1, total)
        values = {**given, **{name: value[index] for name, value in own.items()}}
        try:
            results.append(_calls.run(call, image, outs[index], values))
        except (TypeError, ValueError) as error:
            error.args = (f"image {index}: {error}",)
            raise
    return results


def _result_of_all(launches: Sequence[Launch]) -> Result:
    first = launches[0]
    result = first.result_for(first.part.total)
    for launch in launches:
        dtype = launch.plan.result.dtype
        if launch.result_for(1).axes.startswith("nn"):
            raise ValueError(f"expected single images, but number {launch.part.first} is a batch")
        if launch.shape != first.shape or dtype != result.dtype:
            raise ValueError(
                f"expected results of one shape and type, but image 0 gives {first.shape} of "
                f"{result.dtype} and image {launch.part.first} gives {launch.shape} of {dtype}; "
                "add a resize, a crop or a convert"
            )
    return result


def run_batch(call: Call, images: Sequence[Any], out: Any, given: Mapping[str, Any]) -> Any:
    if not images:
        raise ValueError("expected at least one image")
    if "output" in call.chain.roles.values():
        raise ValueError("expected a chain without further outputs; call it on the list instead")
    listed = Listed(call, images, given)
    launches = list(listed.launches())
    result = _result_of_all(launches)
    made = None
    if out is not None:
        target = call.to_write("out", out, result)
        repacked = _calls.packing_differs(target, result)
        if not target.direct or (repacked and not _plans.can_be_repacked(result.format)):
            made, target = call.allocate(result)
        elif repacked:
            launches = list(listed.launches(target.is_planar))
    else:
        made, target = call.allocate(result)
    for launch in launches:
        listed.start(launch, target.frames(launch.part.first, launch.part.size))
    if out is None:
        return made
    if made is not None:
        library_of(out).assign(out, made)
    return out
