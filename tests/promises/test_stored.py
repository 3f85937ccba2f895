"""What users stored with a release opens in every later one. These files are never made again."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

import gaso

STORED = Path(__file__).with_name("stored")
IMAGE = (np.arange(16 * 24 * 3) * 37 % 256).astype(np.uint8).reshape(16, 24, 3)


def test_a_chain_file_of_version_1_gives_its_pixels(tmp_path):
    chain, expected = STORED / "version-1.chain", np.load(STORED / "version-1.chain.npy")
    assert np.array_equal(gaso.Pipeline.from_file(chain)(IMAGE, mix=0.25), expected)
    np.save(tmp_path / "in.npy", IMAGE)
    words = ["run", "in.npy", "out.npy", "-f", f"@{chain}", "--set", "mix=0.25"]
    subprocess.check_call([sys.executable, "-m", "gaso", *words], cwd=tmp_path)
    assert np.array_equal(np.load(tmp_path / "out.npy"), expected)


def test_a_pickled_pipeline_of_version_1_gives_its_pixels():
    pipeline = pickle.loads((STORED / "version-1.pickle").read_bytes())
    assert np.array_equal(pipeline(IMAGE, mix=0.25), np.load(STORED / "version-1.pickle.npy"))
