"""Checks and times the gaso program."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rows import Row


class RowError(Exception):
    """gaso failed on a row, or gave a wrong result."""


@dataclass(frozen=True)
class Timing:
    ms: float
    copy_ms: float
    launches: int


@dataclass(frozen=True)
class Gaso:
    path: Path
    device: str

    def hardware(self) -> str:
        wanted = self.device.removesuffix(":0")
        for device in json.loads(self._call("devices", "--json")):
            if device["name"].removesuffix(":0") != wanted:
                continue
            if not device["available"]:
                raise RowError(device["problem"])
            return str(device["description"])
        raise RowError(f"there is no device {self.device}; see 'gaso devices'")

    def check(self, row: Row) -> None:
        noise = f"noise:{row.check_size}:{row.format}"
        with tempfile.TemporaryDirectory() as folder:
            given, made = f"{folder}/given.npy", f"{folder}/made.npy"
            self._call("run", noise, given, "--device", self.device)
            self._call("run", noise, made, "--device", self.device, "-f", row.chain(row.check_size))
            source, result = np.load(given), np.load(made)
        if source.min() == source.max():
            raise RowError("its noise is flat")
        expected = row.expected(source)
        if result.shape != expected.shape:
            raise RowError(f"the result's shape is {result.shape}, not {expected.shape}")
        error = np.abs(result.astype(np.float64) - expected).max()
        if not error <= row.tolerance:
            raise RowError(f"the result is off by {error:g}, and {row.tolerance:g} is allowed")

    def time(self, row: Row) -> Timing:
        size = row.size(self.device)
        arguments = [f"noise:{size}:{row.format}", "-f", row.chain(size), "--device", self.device]
        report = json.loads(self._call("bench", *arguments, "--json"))
        return Timing(report["ms"], report["copy_ms"], report["launches"])

    def _call(self, *arguments: str) -> str:
        try:
            result = subprocess.run(
                [self.path, *arguments],
                cwd=Path(__file__).parent,
                capture_output=True,
                text=True,
                timeout=120,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise RowError(str(error)) from error
        if result.returncode != 0:
            raise RowError(result.stderr.strip() or f"exit status {result.returncode}")
        return result.stdout
