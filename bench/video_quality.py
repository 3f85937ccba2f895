"""Compares the PSNR of deinterlace and denoise with FFmpeg's bwdif and nlmeans, on clips' luma."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from reference import Array

NOISE = (3, 8, 20)  # Standard deviations, in 8-bit levels.
STRENGTHS = (0.7, 0.85, 1.0, 1.2)  # nlmeans gets its best of these, as multiples of the noise.


def psnr(actual: Array, clean: Array) -> float:
    return float(10 * np.log10(255**2 / np.mean((actual - clean.astype(np.float32)) ** 2)))


def _ffmpeg(source: list[str], filters: str, samples: bytes = b"") -> Array:
    output = ["-vf", filters, "-fps_mode", "passthrough", "-f", "yuv4mpegpipe", "-"]
    stream = subprocess.check_output(["ffmpeg", "-v", "error", *source, *output], input=samples)
    header, _, frames = stream.partition(b"\n")
    width, height = (int(word[1:]) for word in header.split()[1:3])
    marker = len(b"FRAME\n")
    rows = np.frombuffer(frames, np.uint8).reshape(-1, marker + width * height)
    return rows[:, marker:].reshape(-1, height, width)


def through_ffmpeg(frames: Array, filters: str) -> Array:
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    source = ["-f", "rawvideo", "-pix_fmt", "gray", "-s", size, "-i", "-"]
    return _ffmpeg(source, filters, frames.tobytes())


def through_gaso(gaso: Path, device: str, frames: Array, chain: str) -> Array:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/in.npy", frames)
        options = ["-f", chain, "--layout", "nhw", "--device", device]
        subprocess.run([gaso, "run", f"{folder}/in.npy", f"{folder}/out.npy", *options], check=True)
        return np.asarray(np.load(f"{folder}/out.npy"))


def deinterlacing(gaso: Path, device: str, clean: Array) -> dict[str, tuple[float, float]]:
    """gaso's PSNR and FFmpeg's at each rate, on pairs of frames that are woven into one."""
    clean = clean[: len(clean) // 2 * 2]
    woven = clean[0::2].copy()
    woven[:, 1::2] = clean[1::2, 1::2]
    return {
        f"deinterlace({rate})": (
            psnr(through_gaso(gaso, device, woven, f"deinterlace({rate})"), truth),
            psnr(through_ffmpeg(woven, f"bwdif=send_{rate}:tff"), truth),
        )
        for rate, truth in (("frame", clean[0::2]), ("field", clean))
    }


def denoising(gaso: Path, device: str, clean: Array, sigma: float) -> tuple[float, float]:
    """The gains in PSNR. gaso is not told the noise."""
    noise = np.random.default_rng(0).normal(0, sigma, clean.shape)
    noisy = (clean + noise).round().clip(0, 255).astype(np.uint8)
    ours = psnr(through_gaso(gaso, device, noisy, "denoise"), clean)
    theirs = max(psnr(through_ffmpeg(noisy, f"nlmeans={k * sigma}"), clean) for k in STRENGTHS)
    return ours - psnr(noisy, clean), theirs - psnr(noisy, clean)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+", help="progressive 8-bit YUV video")
    built = Path(__file__).resolve().parent.parent / "build/release/bin/gaso"
    parser.add_argument("--gaso", type=Path, default=built)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--start", type=int, default=0, help="the first frame")
    parser.add_argument("--frames", type=int, default=30, help="denoising takes a third of them")
    options = parser.parse_args()
    passed = True
    print("| Clip | Job | gaso, dB | FFmpeg, dB |\n|---|---|--:|--:|")
    for clip in options.clips:
        part = f"trim=start_frame={options.start}:end_frame={options.start + options.frames}"
        clean = _ffmpeg(["-i", f"file:{clip}"], f"{part},extractplanes=y")
        rows = deinterlacing(options.gaso, options.device, clean)
        passed &= all(ours >= theirs - 0.5 for ours, theirs in rows.values())
        for sigma in NOISE:
            gains = denoising(options.gaso, options.device, clean[: len(clean) // 3], sigma)
            rows[f"denoise's gain, at noise {sigma}"] = gains
            passed &= gains[0] >= gains[1]
        for job, (ours, theirs) in rows.items():
            print(f"| {clip.name} | {job} | {ours:.2f} | {theirs:.2f} |", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
