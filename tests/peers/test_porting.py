"""Every chain in the last column of docs/porting.md's tables compiles."""

import re
from pathlib import Path

import numpy as np
import pytest

PAGE = Path(__file__).resolve().parents[2] / "docs/porting.md"
ROWS = [re.split(r"(?<!\\)\|", line)[1:-1] for line in PAGE.read_text().splitlines()]
CHAINS = [
    chain.replace("\\|", "|")
    for cells in ROWS
    if len(cells) == 4 or (len(cells) == 3 and "`" in cells[0])
    for chain in re.findall("`(.*?)`", cells[-1])
]


def test_the_page_has_chains():
    assert len(CHAINS) > 30


@pytest.mark.parametrize("chain", CHAINS)
def test_chain_compiles(command, tmp_path, chain):
    np.save(tmp_path / "other.npy", np.zeros((240, 320, 3), np.uint8))
    np.save(tmp_path / "map.npy", np.zeros((240, 320, 2), np.float32))
    source = "noise:320x240:nv12" if "chroma=" in chain else "noise:320x240:rgb8"
    assert command("explain", source, "-f", chain, "--device", "cpu", folder=tmp_path)
