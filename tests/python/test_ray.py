import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gaso

# Ray reads these as it is imported. The first keeps it on loopback.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
ray = pytest.importorskip("ray")


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))  # Ray leaves a token there.
        # Even with no dashboard and no statistics, this server asks cloud metadata services.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        ray.init(
            address="local",
            num_cpus=3,
            num_gpus=0,
            object_store_memory=200 << 20,
            include_dashboard=False,
            log_to_driver=False,
            # On a busy machine, workers that start early or run humbly make Ray time out.
            _system_config={
                "enable_worker_prestart": False,
                "prestart_worker_first_driver": False,
                "worker_niceness": 0,
            },
        )
        ray.data.DataContext.get_current().enable_progress_bars = False
        yield
        ray.shutdown()


def test_rows_of_different_sizes_get_the_pixels_of_one_process(noise, shader_file):
    pipeline = gaso.shader(shader_file, gain="$gain") | gaso.threshold("$level") | gaso.box(3)
    shader_file.unlink()
    rows = [{"id": n, "image": noise(20 + n % 3, 30, 3), "level": n / 12} for n in range(12)]
    dataset = gaso.ray.map(
        pipeline,
        ray.data.from_items(rows, override_num_blocks=3),
        output="result",
        values={"gain": 2},
        columns={"level": "level"},
        workers=1,
        batch_size=4,
    )
    done = sorted(dataset.take_all(), key=lambda row: row["id"])
    for row, given in zip(done, rows, strict=True):
        assert_array_equal(row["image"], given["image"])
        expected = pipeline(given["image"], gain=2, level=given["level"])
        assert_array_equal(row["result"], expected, strict=True)


def test_the_manuals_example_writes_a_row_for_each_photograph(noise, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    source = re.search(r"```python\n(dataset = ray.*?)```", manual, re.DOTALL)[1]
    source = source.replace('"cuda"', '"cpu"')
    for folder in ["photos", "prepared"]:  # Workers do not share this process's folder.
        source = source.replace(f'"{folder}"', repr(str(tmp_path / folder)))
    (tmp_path / "photos").mkdir()
    for n in range(3):
        gaso.save(noise(20 + n, 30, 3), tmp_path / f"photos/{n}.png")
    prepare = gaso.resize(width=8, height=6)
    exec(source, {"ray": ray, "gaso": gaso, "prepare": prepare})
    rows = ray.data.read_parquet(str(tmp_path / "prepared")).take_all()
    assert [row["image"].shape for row in rows] == [(6, 8, 3)] * 3


def test_a_worker_killed_in_mid_run_loses_no_image(noise, monkeypatch, tmp_path):
    marker = str(tmp_path / "killed")

    class Mortal(gaso.ray.Filter):
        def __call__(self, batch):
            result = super().__call__(batch)
            if 10 in batch["id"] and not os.path.exists(marker):
                open(marker, "x").close()
                os.kill(os.getpid(), signal.SIGKILL)
            return result

    monkeypatch.setattr(gaso.ray, "Filter", Mortal)
    pipeline = gaso.resize(width=8, height=8) | gaso.gaussian(1)
    images = noise(24, 20, 30, 3)
    rows = [{"id": n, "image": image} for n, image in enumerate(images)]
    dataset = ray.data.from_items(rows, override_num_blocks=6)
    done = gaso.ray.map(pipeline, dataset, as_batch=True, workers=2, batch_size=2).take_all()
    assert os.path.exists(marker)
    done.sort(key=lambda row: row["id"])
    assert [row["id"] for row in done] == list(range(24))
    assert_array_equal(np.stack([row["image"] for row in done]), pipeline.batch(list(images)))


def test_mistakes_are_refused_before_any_work():
    dataset = ray.data.from_items([{"image": 0}])
    with pytest.raises(ValueError, match=r"variables \['level'\] once"):
        gaso.ray.map(gaso.threshold("$level"), dataset)
    with pytest.raises(ValueError, match="'cpu' or 'cuda'"):
        gaso.ray.map(gaso.invert(), dataset, device="cuda:1")


def test_a_column_may_hold_the_bytes_of_files(noise):
    pipeline = gaso.resize(width=8, height=6)
    rows = [{"id": n, "image": gaso.save(noise(20 + n, 30, 3), type="jpg")} for n in range(4)]
    found = gaso.ray.map(pipeline, ray.data.from_items(rows), workers=1).take_all()
    assert len(found) == len(rows)
    for row in found:
        assert_array_equal(row["image"], pipeline(gaso.load(rows[row["id"]]["image"])))
