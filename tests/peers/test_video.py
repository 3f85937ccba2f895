"""Quality beside FFmpeg's, on a clip that pans and has a still inset. See also bench/."""

import ffmpeg_program as ffmpeg
import numpy as np
import pytest
from scipy import ndimage


def psnr(actual, clean):
    return 10 * np.log10(255**2 / np.mean((actual - clean.astype(float)) ** 2))


@pytest.fixture(scope="module")
def clip(photos):
    still = photos[..., 1].astype(float)
    moved = [ndimage.shift(still, (0.4 * t, 1.3 * t), mode="mirror") for t in range(16)]
    frames = np.stack(moved)
    frames[:, 60:180, 80:200] = still[60:180, 80:200]
    return frames.round().clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(("rate", "parity"), [("frame", "tff"), ("field", "tff"), ("field", "bff")])
def test_deinterlace(run, clip, rate, parity):
    second = np.s_[1::2] if parity == "tff" else np.s_[0::2]
    woven = clip[0::2].copy()
    woven[:, second] = clip[1::2, second]
    truth = clip if rate == "field" else clip[0::2]
    ours = run(f"deinterlace({rate}, {parity})", woven, "--layout", "nhw")
    assert (
        psnr(ours, truth) > psnr(ffmpeg.on_gray(woven, f"bwdif=send_{rate}:{parity}"), truth) - 0.5
    )


@pytest.mark.parametrize("sigma", [5, 20])
def test_denoise(run, clip, sigma):
    clean = clip[:4]
    noisy = clean + np.random.default_rng(5).normal(0, sigma, clean.shape)
    noisy = noisy.round().clip(0, 255).astype(np.uint8)
    best = max(psnr(ffmpeg.on_gray(noisy, f"nlmeans={k * sigma}"), clean) for k in (0.6, 0.8, 1))
    assert psnr(run("denoise", noisy, "--layout", "nhw"), clean) > best
