"""Filters whose definition is torchvision's or Hugging Face's, beside those libraries."""

import io
import re
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from test_augment import DEVICES, encoded, picture

import gaso

torch = pytest.importorskip("torch")
v2 = pytest.importorskip("torchvision.transforms.v2")
F = v2.functional
DRAWS = 3000


def as_tensor(image):
    return torch.from_numpy(image).permute(2, 0, 1)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(
    ("name", "amounts", "theirs"),
    [
        ("brightness", [0, 0.37, 1, 1.9], F.adjust_brightness),
        ("contrast", [0, 0.37, 1, 1.9], F.adjust_contrast),
        ("saturation", [0, 0.37, 1, 1.9], F.adjust_saturation),
        ("sharpness", [0, 0.37, 1, 1.9], F.adjust_sharpness),
        ("hue", [-0.5, -0.13, 0, 0.02, 0.4], F.adjust_hue),
        ("posterize", [0, 1, 5, 8], F.posterize),
        (
            "solarize",
            [0, 0.2, 0.5, 1],
            lambda x, t: F.solarize(x, t if x.is_floating_point() else t * 255),
        ),
    ],
)
def test_colour_functions_are_within_a_level(name, amounts, theirs, dtype):
    for pixels in picture(1, 67, 41), picture(2, 30, 50)[..., :1].copy():
        image = F.to_dtype(as_tensor(pixels), getattr(torch, dtype), scale=True)
        for amount in amounts:
            found = gaso.parse(f"{name}($a)")(image, layout="chw", a=amount)
            assert_allclose(
                found.float(), theirs(image, amount).float(), atol=1 if dtype == "uint8" else 1e-5
            )


def test_functions_of_the_whole_image_are_within_a_level():
    for pixels in picture(3, 67, 41) // 3 + 40, numpy.full((9, 9, 3), 7, numpy.uint8):
        image = as_tensor(pixels)
        assert_allclose(
            gaso.autocontrast()(image, layout="chw").int(), F.autocontrast(image).int(), atol=1
        )
        assert_array_equal(gaso.equalize(like="pillow")(image, layout="chw"), F.equalize(image))


def test_sizes_patches_and_bf16_are_torchs():
    for width, height in (50, 200), (301, 47), (64, 60):
        image = as_tensor(picture(0, width, height))
        found = gaso.resize(short=40, max_size=77)(image, layout="chw")
        assert found.shape == F.resize(image, [40], max_size=77).shape
    image = torch.randn(3, 8, 12) * 100
    image[0, 0, :3] = torch.tensor([torch.inf, 1 + 2**-8, 1 + 3 * 2**-8])
    found = gaso.parse("cast(bf16) | patchify(4)")(image, layout="chw")
    assert torch.equal(found[0], torch.nn.Unfold(4, stride=4)(image[None])[0].T.bfloat16())


def assert_alike(ours, theirs):
    """By the test of Kolmogorov and Smirnov on each column, at a level of about 1e-5."""
    for one, other in zip(numpy.array(ours, float).T, numpy.array(theirs, float).T, strict=True):
        places = numpy.concatenate([one, other]) + 1e-4
        below = [numpy.searchsorted(numpy.sort(each), places) / len(each) for each in (one, other)]
        assert abs(below[0] - below[1]).max() < 2.5 * numpy.sqrt(1 / len(one) + 1 / len(other))


@pytest.mark.parametrize(
    ("text", "theirs"),
    [
        ("random_resized_crop(32, 32)", v2.RandomResizedCrop(32)),
        (
            "random_resized_crop(32, 32, [0.9, 1], [0.5, 0.7])",
            v2.RandomResizedCrop(32, (0.9, 1), (0.5, 0.7)),
        ),
        ("random_crop(50, 50, padding=3, pad_if_needed=true)", v2.RandomCrop(50, 3, True)),
        ("random_flip(0.3)", v2.RandomHorizontalFlip(0.3)),
        (
            "random_affine([-5, 30], [0.1, 0.2], [0.8, 1.1], [0, 10, -20, 5])",
            v2.RandomAffine((-5, 30), (0.1, 0.2), (0.8, 1.1), (0, 10, -20, 5)),
        ),
        ("random_perspective(0.6, 0.7)", v2.RandomPerspective(0.6, 0.7)),
    ],
)
def test_geometry_has_their_distribution(text, theirs):
    from torchvision.tv_tensors import BoundingBoxes

    torch.manual_seed(0)
    box = [[20.0, 10.0, 41.0, 31.0]]
    boxes = BoundingBoxes(box, format="XYXY", canvas_size=(40, 60))
    wanted = [theirs(boxes)[0].tolist() for _ in range(DRAWS)]
    chain = gaso.parse(text + ("" if "crop" in text else " | crop(0, 0, 60, 40)"))
    images = [numpy.zeros((40, 60, 3), numpy.uint8)] * DRAWS
    found = chain.augment(images, boxes=[box] * DRAWS, seed=0, min_visible=0).boxes
    assert_alike(
        [own[0] for own in found if len(own)],
        [b for b in wanted if min(b[2] - b[0], b[3] - b[1]) >= 1],
    )


@pytest.mark.parametrize(
    ("text", "theirs"),
    [
        ("color_jitter(0.6, 0.6, 0.6, 0.2)", v2.ColorJitter(0.6, 0.6, 0.6, 0.2)),
        ("color_jitter([1, 3], hue=[0, 0.3])", v2.ColorJitter((1, 3), hue=(0, 0.3))),
        ("random_erase(0.8, ratio=[1, 4])", v2.RandomErasing(0.8, ratio=(1, 4))),
        ("trivial_augment", v2.TrivialAugmentWide()),
        ("rand_augment", v2.RandAugment()),
    ],
)
def test_pictures_have_their_distribution(text, theirs):
    torch.manual_seed(0)
    image = picture(4, 48, 40)

    def measures(batch):
        changed = (batch != image).any(3)
        means = batch.mean((1, 2)).T
        spread = [batch.std((1, 2, 3)), batch[:, :10, :12].mean((1, 2, 3))]
        return numpy.round([*means, *spread, changed.any(1).sum(1), changed.any(2).sum(1)]).T

    wanted = numpy.stack([theirs(as_tensor(image)).permute(1, 2, 0) for _ in range(DRAWS)])
    found = gaso.parse(text + " | crop(0, 0, 48, 40)").augment([image] * DRAWS, seed=0).images
    assert_alike(measures(found), measures(wanted))


PROCESSORS = [
    ("ViT", {}),
    ("ViT", {"size": {"height": 33, "width": 50}, "do_normalize": False, "resample": 1}),
    ("CLIP", {}),
    ("Siglip", {"do_rescale": False, "image_mean": [100] * 3, "image_std": [90] * 3}),
    ("Bit", {"size": {"shortest_edge": 256}, "image_mean": [0.485, 0.456, 0.406]}),
    ("ConvNext", {}),
    ("ConvNext", {"size": {"shortest_edge": 224}}),
    ("Detr", {"size": {"shortest_edge": 120, "longest_edge": 200}}),
    ("Qwen2VL", {}),
    ("Qwen2VL", {"min_pixels": 9000, "max_pixels": 20_000}),
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("kind", "settings"), PROCESSORS)
def test_processors_of_hugging_face_are_matched(kind, settings, device):
    transformers = pytest.importorskip("transformers")
    processor = getattr(transformers, f"{kind}ImageProcessorPil")(**settings)
    sizes = [(331, 250), (97, 403), (224, 224), (40, 33), (500, 255)]
    files = [encoded(picture(index, *size)) for index, size in enumerate(sizes)]
    if getattr(processor, "do_convert_rgb", None):
        rgba = numpy.dstack([picture(0, 70, 90), picture(1, 70, 90)[..., 0]])
        files += [encoded(rgba, "PNG"), encoded(rgba[..., 0])]
    images = [Image.open(io.BytesIO(data)) for data in files]
    wanted = processor(images, return_tensors="pt")
    for items in files, images:
        found = gaso.from_huggingface(processor)(items, device=device, return_tensors="pt")
        assert found.keys() == wanted.keys()
        for key, values in wanted.items():
            assert found[key].dtype == values.dtype
            assert_allclose(found[key].cpu(), values, rtol=0, atol=1e-6)


def test_alpha_is_dropped_if_the_processor_drops_it():
    transformers = pytest.importorskip("transformers")

    class CLIPImageProcessorPil(transformers.CLIPImageProcessorPil):
        def __call__(self, image):
            return super().__call__(image.convert("RGB"), return_tensors="np")

    processor = CLIPImageProcessorPil()
    data = encoded(numpy.dstack([picture(0, 70, 90), picture(1, 70, 90)[..., 0]]), "PNG")
    wanted = processor(Image.open(io.BytesIO(data)))["pixel_values"]
    assert_allclose(gaso.from_huggingface(processor)(data)["pixel_values"], wanted, atol=1e-6)


def test_an_unknown_setting_is_an_error():
    settings = {"image_processor_type": "ViTImageProcessor", "size": 32}
    assert gaso.from_huggingface(settings)(picture(0, 9, 9))["pixel_values"].shape == (1, 3, 32, 32)
    for more in {"do_pad": True}, {"resample": 5}, {"flavour": 1}, {"size": {"max_height": 9}}:
        with pytest.raises(ValueError, match=f"does not know the setting {next(iter(more))}"):
            gaso.from_huggingface(settings | more)
    with pytest.raises(ValueError, match="but got DonutImageProcessor"):
        gaso.from_huggingface({"image_processor_type": "DonutImageProcessor"})


def test_the_example_learns(tmp_path):
    random = numpy.random.default_rng(0)
    for index in range(200):
        stripes = numpy.indices((80, 96))[index % 2] // random.integers(3, 9) % 2
        (tmp_path / str(index % 2)).mkdir(exist_ok=True)
        pixels = numpy.array([random.integers(0, 80, 3), random.integers(170, 256, 3)], "u1")[
            stripes
        ]
        gaso.save(pixels, tmp_path / f"{index % 2}/{index}.jpg")
    script = Path(__file__).parents[2] / "examples/train.py"
    said = subprocess.check_output([sys.executable, script, tmp_path, "8"], text=True)
    assert int(re.findall(r"(\d+)%", said)[-1]) >= 90
