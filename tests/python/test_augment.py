"""Training batches: decoding, draws, masks and boxes, and the loader."""

import io
import pickle
from pathlib import Path

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import gaso

TRAIN = (
    "random_resized_crop(48, 40) | random_flip | trivial_augment | normalize(0.45, 0.22) | planar"
)
PILLOW = "pillow" if int(Image.__version__.partition(".")[0]) >= 13 else "pillow12"
DEVICES = [
    "cpu",
    pytest.param(
        "cuda",
        marks=pytest.mark.skipif(
            all(each.problem for each in gaso.devices() if each.name.startswith("cuda")),
            reason="there is no GPU",
        ),
    ),
]


def picture(seed, width, height):
    random = numpy.random.default_rng(seed)
    coarse = Image.fromarray(random.integers(0, 256, (5, 7, 3), numpy.uint8))
    smooth = numpy.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))
    return (smooth + random.integers(-9, 10, smooth.shape)).clip(0, 255).astype(numpy.uint8)


def encoded(pixels, kind="JPEG", **options):
    data = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(
        data, kind, **options
    )
    return data.getvalue()


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for index in range(23):
        pixels = picture(index, 60 + 13 * index % 70, 50 + 29 * index % 60)
        options = {"subsampling": index % 3, "progressive": index == 5}
        data = encoded(
            pixels[..., 0] if index == 7 else pixels, "PNG" if index == 9 else "JPEG", **options
        )
        (folder / f"{index:02}.jpg").write_bytes(data)
    return sorted(folder.iterdir())


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("method", ["nearest", "bilinear", "bicubic", "lanczos", "area"])
def test_decoded_and_resized_bytes_are_pillows(method, device):
    random = numpy.random.default_rng(len(method))
    theirs = Image.Resampling["BOX" if method == "area" else method.upper()]
    files = [
        encoded(
            picture(index, *random.integers(1, 160, 2).tolist()),
            quality=int(random.integers(1, 101)),
            subsampling=index % 3,
        )
        for index in range(220)
    ]
    for size in (37, 24), (96, 112):
        chain = gaso.parse(f"resize({size[0]}, {size[1]}, {method}, like={PILLOW})")
        found = chain.augment(files, device=device).images
        for index, data in enumerate(files):
            wanted = Image.open(io.BytesIO(data))
            assert_array_equal(found[index], wanted.resize(size, theirs), f"from {wanted.size}")


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA"])
def test_pillows_bytes_hold_with_alpha_and_for_one_size(mode):
    image = Image.fromarray(numpy.dstack([picture(1, 91, 57), picture(2, 91, 57)[..., 0]])).convert(
        mode
    )
    for size in (40, 57), (91, 57), (3, 200), (13, 2):
        found = gaso.resize(width=size[0], height=size[1], like=PILLOW)(image)
        assert_array_equal(found, image.resize(size))


def test_files_come_as_paths_bytes_and_objects(paths, tmp_path):
    data = paths[0].read_bytes()
    wanted = numpy.asarray(Image.open(paths[0]))
    for source in (
        paths[0],
        str(paths[0]),
        data,
        bytearray(data),
        memoryview(data),
        io.BytesIO(data),
    ):
        assert_array_equal(gaso.load(source), wanted)
    chain = gaso.parse("resize(20, 20)")
    assert_array_equal(chain(data), chain(wanted))
    assert_array_equal(chain.batch([paths[0], data, wanted]), [chain(wanted)] * 3)
    assert chain.batch([paths[0], paths[7]], format="rgb8").shape == (2, 20, 20, 3)
    assert_array_equal(gaso.parse("blend($other, 1)")(wanted * 0, other=data), wanted)

    assert_array_equal(gaso.load(gaso.save(wanted, type="png")), wanted)
    with open(tmp_path / "a.webp", "wb") as file:
        gaso.save(wanted, file, quality=100)
    assert_array_equal(gaso.load(tmp_path / "a.webp"), wanted)
    with pytest.raises(ValueError, match="expected a type"):
        gaso.save(wanted, io.BytesIO())
    with pytest.raises(TypeError, match="binary mode"):
        gaso.load(io.StringIO("text"))
    with pytest.raises(gaso.Error, match="the bytes"):
        gaso.load(data[:200])


def test_load_can_keep_the_orientation_and_the_indices():
    exif = Image.Exif()
    exif[274] = 6
    turned = encoded(picture(0, 30, 20), exif=exif)
    assert gaso.load(turned).shape == (30, 20, 3)
    assert gaso.load(turned, upright=False).shape == (20, 30, 3)
    assert gaso.load(turned, format="gray16").dtype == numpy.uint16
    assert gaso.parse("resize(short=20) | crop(0, 0, 20, 30)").augment([turned]).images.shape == (
        1,
        30,
        20,
        3,
    )
    indexed = Image.fromarray(picture(1, 30, 20)).quantize(11)
    assert_array_equal(gaso.load(encoded(indexed, "PNG"), palette="indices"), indexed)


@pytest.mark.parametrize("device", DEVICES)
def test_a_seed_gives_one_batch_however_it_is_made(paths, device):
    train = gaso.parse(TRAIN)
    wanted = train.augment([gaso.load(path, format="rgb8") for path in paths], seed=7).images
    assert wanted.shape == (23, 3, 40, 48)
    assert_array_equal(train.augment(paths, seed=7, device=device).images, wanted)
    for size, workers in (1, 1), (5, 3):
        options = {"batch_size": size, "workers": workers, "shuffle": True, "seed": 7}
        for batch in gaso.Loader(paths, train, device=device, **options):
            assert_array_equal(batch.images, wanted[batch.indices])
    for other in {"seed": 8}, {"seed": 7, "epoch": 1}, {}:
        assert (train.augment(paths, **other).images != wanted).any((1, 2, 3)).all()


def test_plain_calls_draw_afresh_and_a_clip_shares_its_draws():
    image = picture(0, 80, 60)
    chain = gaso.random_resized_crop(width=16, height=16) | gaso.brightness(gaso.uniform(0.5, 1))
    assert len({chain(image).tobytes() for _ in range(5)}) == 5
    assert len({each.tobytes() for each in chain.batch([image] * 5)}) == 5
    assert len({each.tobytes() for each in chain(numpy.stack([image] * 5))}) == 1
    frames = chain.sequence()
    assert len({frames(image).tobytes() for _ in range(5)}) == 1


def test_chains_within_chains_keep_their_text_and_files(tmp_path):
    gaso.save(numpy.full((4, 4), 9, numpy.uint8), tmp_path / "nine.png")
    chain = gaso.one_of(
        gaso.blend(tmp_path / "nine.png", 1), gaso.maybe(1, gaso.invert() | gaso.gamma("$g"))
    )
    assert gaso.parse(str(chain)) == chain
    stored = pickle.dumps(chain)
    (tmp_path / "nine.png").unlink()
    found = pickle.loads(stored).batch([numpy.zeros((4, 4), numpy.uint8)] * 60, g=1)
    assert set(found.ravel()) == {9, 255}
    with pytest.raises(gaso.UsageError, match="end each chain in the same format"):
        gaso.parse("maybe(0.5, convert(gray8))")(picture(0, 8, 8))
    with pytest.raises(gaso.UsageError, match=r"(?s)can be at most 8.*crop\(0, 0, 9, 2\)\)\n +\^$"):
        gaso.parse("maybe(0.5, invert | crop(0, 0, 9, 2))")(picture(0, 8, 8))


GEOMETRY = [
    "random_resized_crop(64, 64, scale=[0.4, 1]) | random_flip | color_jitter(0.1, 0.1)",
    "resize(short=70, max_size=100) | random_crop(64, 64, padding=6, pad_if_needed=true)",
    "random_affine(40, translate=[0.1, 0.2], scale=[0.8, 1.3], shear=10) | letterbox(64, 64)",
    "one_of(transpose, rotate(90), flip(y) | pad(9, 0, 0, 3), rotate(25)) | resize(64, 64)",
    "resize(64, 64) | random_perspective(0.4, p=0.7) | maybe(0.5, clahe(1, [1, 1]) | flip(x))",
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("text", GEOMETRY)
def test_masks_boxes_and_keypoints_follow_the_picture(text, device):
    images, masks, boxes = [], [], []
    for index in range(24):
        mask = numpy.zeros((60 + index, 90 - index), numpy.int64)
        mask[20:44, 26:50] = 70_000 + index
        masks.append(mask)
        images.append(numpy.dstack([(mask > 0) * numpy.uint8(255)] * 3))
        boxes.append([[-9, -9, -1, -1], [26, 20, 50, 44]])
    points = [[[38, 32]]] * 24
    out = gaso.parse(text).augment(
        images, masks=masks, boxes=boxes, keypoints=points, seed=3, mask_fill=-1, device=device
    )
    assert out.masks.dtype == numpy.int64
    for index, mask in enumerate(out.masks):
        assert set(mask.ravel()) <= {-1, 0, 70_000 + index}
        assert ((mask > 0) != (out.images[index, ..., 0] > 127)).mean() < 0.02
        assert out.kept[index].tolist() == [1]
        rows, columns = numpy.nonzero(mask > 0)
        seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        if min(seen) > 0 and max(seen) < 64:
            assert_allclose(out.boxes[index][0], seen, atol=2.1)
            assert_allclose(
                out.keypoints[index][0], [columns.mean() + 0.5, rows.mean() + 0.5], atol=2
            )


def test_a_mask_is_picked_as_nearest_picks_and_filled():
    mask = numpy.random.default_rng(0).integers(0, 20, (45, 70), numpy.uint8)
    stored = Image.fromarray(mask, "P")
    stored.putpalette(bytes(range(60)))
    chain = gaso.parse("crop(3, 2, 60, 40) | resize(45, 16) | gaussian(2) | pad(1, 0, 0, 0)")
    found = chain.augment([picture(0, 70, 45)], masks=[encoded(stored, "PNG")]).masks[0]
    assert_array_equal(
        found[:, 1:], gaso.parse("crop(3, 2, 60, 40) | resize(45, 16, nearest)")(mask)
    )
    assert (found[:, 0] == 255).all()
    with pytest.raises(gaso.UsageError, match="is 70x45, but its mask is 70x44"):
        chain.augment([picture(0, 70, 45)], masks=[mask[1:]])
    with pytest.raises(gaso.UsageError, match="cannot follow patchify"):
        gaso.parse("resize(16, 16) | patchify(4)").augment([picture(0, 70, 45)], masks=[mask])


def test_boxes_are_clipped_and_dropped_when_little_is_left():
    boxes = [[5, 5, 15, 15], [0, 0, 11, 11], [12, 12, 18, 19], [40, 40, 50, 50]]
    out = gaso.parse("crop(10, 10, 20, 20) | pad(5, 5, 5, 5)").augment(
        [picture(0, 60, 60)], boxes=[boxes]
    )
    assert out.kept[0].tolist() == [0, 2]
    assert out.boxes[0].tolist() == [[5, 5, 10, 10], [7, 7, 13, 14]]


@pytest.mark.parametrize("device", DEVICES)
def test_a_damaged_file_is_named_or_skipped(paths, tmp_path, device):
    (tmp_path / "cut.jpg").write_bytes(paths[0].read_bytes()[:-300])
    items = [
        paths[0],
        tmp_path / "cut.jpg",
        b"no picture",
        paths[1],
        tmp_path / "absent.jpg",
        paths[2],
    ]
    train = gaso.parse(TRAIN)
    with pytest.raises(gaso.Error, match=r"cut\.jpg"):
        train.augment(items[:2], device=device)
    loader = gaso.Loader(
        items, train, labels=list("abcdef"), batch_size=4, on_error="skip", device=device
    )
    batches = list(loader)
    assert [batch.labels for batch in batches] == [["a", "d"], ["f"]]
    assert list(loader.skipped) == [1, 2, 4]
    assert "cut.jpg" in loader.skipped[1]
    sound = [paths[0], paths[0], paths[0], paths[1]]
    assert_array_equal(batches[0].images, train.augment(sound, seed=0).images[[0, 3]])
    with pytest.raises(gaso.UsageError, match=r"00\.jpg.*does not fit"):
        gaso.parse("center_crop(64, 64)").augment(paths[:1], device=device, on_error="skip")


def indices_of(loader):
    return [index for batch in loader for index in batch.indices]


def test_epochs_are_shuffled_and_shared_out(paths):
    chain = gaso.parse("resize(8, 8)")
    loader = gaso.Loader(paths, chain, labels=numpy.arange(23) * 2, batch_size=5, shuffle=True)
    first, second = indices_of(loader), indices_of(loader)
    assert len(loader) == 5
    assert sorted(first) == sorted(second) == list(range(23))
    assert first != second
    loader.set_epoch(0)
    assert_array_equal(next(iter(loader)).labels, numpy.array(first[:5]) * 2)
    assert indices_of(loader) == second
    options = {"batch_size": 5, "shuffle": True, "world_size": 3}
    shares = [indices_of(gaso.Loader(paths, chain, rank=rank, **options)) for rank in range(3)]
    assert [len(share) for share in shares] == [8, 8, 8]
    assert set().union(*shares) == set(range(23))
    assert len(indices_of(gaso.Loader(paths, chain, batch_size=5, drop_last=True))) == 20


def test_an_epoch_goes_on_where_it_stopped(paths):
    def make():
        return gaso.Loader(paths, gaso.parse(TRAIN), batch_size=4, shuffle=True, seed=5)

    loader = make()
    loader.set_epoch(3)
    states, batches = zip(*((loader.state_dict(), batch) for batch in loader), strict=True)
    resumed = make()
    resumed.load_state_dict(states[1])
    resumed.set_epoch(3)
    for found, wanted in zip(resumed, batches[2:], strict=True):
        assert_array_equal(found.images, wanted.images)
    resumed.load_state_dict(states[-1])
    assert indices_of(resumed) == indices_of(loader)
    with pytest.raises(ValueError, match="use a newer gaso"):
        resumed.load_state_dict(states[0] | {"version": 2})
    with pytest.raises(ValueError, match="whose items is 23"):
        resumed.load_state_dict(states[0] | {"items": 9})


def test_collate_passes_labels_through(paths):
    collate = pickle.loads(pickle.dumps(gaso.parse(TRAIN).collate))
    images, labels = collate([(paths[0], 3), (paths[1].read_bytes(), 4), (Image.open(paths[7]), 5)])
    assert tuple(images.shape) == (3, 3, 40, 48)
    assert labels.tolist() == [3, 4, 5]


def test_patches_are_in_reading_order():
    image = picture(0, 12, 8)
    wanted = image.reshape(2, 4, 3, 4, 3).transpose(0, 2, 4, 1, 3).reshape(6, 48)
    assert_array_equal(gaso.patchify(4)(image), wanted)
    assert_array_equal(
        gaso.parse("crop(0, 0, 12, 8) | patchify(4)").augment([image]).images, [wanted]
    )
    with pytest.raises(gaso.UsageError, match="multiples of 5"):
        gaso.patchify(5)(image)


def test_a_warp_takes_a_border():
    image = picture(0, 20, 9)
    moved = gaso.parse("warp_affine([[1, 0, 47], [0, 1, -3]], border=wrap)")(image)
    assert_array_equal(moved, numpy.roll(image, (-3, 47), (0, 1)))


@pytest.mark.parametrize("device", DEVICES)
def test_memory_is_flat_over_ten_epochs(paths, device):
    loader = gaso.Loader(paths * 40, gaso.parse(TRAIN), batch_size=64, shuffle=True, device=device)
    resident = []
    for _ in range(23):
        assert sum(len(out.images) for out in loader) == 920
        resident.append(int(Path("/proc/self/statm").read_text().split()[1]) * 4096)
    # One epoch's batches are 21 MB, and its decoded pictures as much. With many cores, each
    # thread's own memory takes a dozen epochs to settle.
    assert min(resident[-3:]) - max(resident[:13]) < 8 << 20


@pytest.mark.parametrize("wrap", [bytes, io.BytesIO])
def test_a_filter_takes_the_bytes_of_its_other_picture(wrap):
    other = picture(1, 20, 10)
    pipeline = gaso.blend(wrap(encoded(other, "PNG")), 1)
    assert_array_equal(pickle.loads(pickle.dumps(pipeline))(picture(2, 20, 10)), other)


def test_a_newcomers_mistakes_are_explained():
    pictures = [numpy.zeros((8, 9, 3), numpy.uint8)]
    [batch] = gaso.Loader(pictures, "random_crop(4, 5)", labels=[1])
    assert batch.images.shape == (1, 5, 4, 3)
    with pytest.raises(TypeError, match="images and labels"):
        _images, _labels = batch
    with pytest.raises(gaso.UsageError, match=r"(?s)4x20 does not fit.*9x8.*pad_if_needed"):
        list(gaso.Loader(pictures, "random_crop(4, 20)"))
