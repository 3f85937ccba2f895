import shutil
import subprocess

import pytest

SCRIPT = """
    import hashlib, locale, os, sys
    import numpy as np
    import gaso

    os.environ["LOCPATH"] = os.getcwd()
    os.environ["GASO_CACHE_DIR"] = "cache-" + sys.argv[1]
    locale.setlocale(locale.LC_ALL, sys.argv[1])
    assert (locale.localeconv()["decimal_point"] == ".") == (sys.argv[1] == "C")
    chain = gaso.parse('gaussian(1.25) | shader("a.glsl", gain=0.5) | lut3d("a.cube") | cast(f32)')
    gaso.save(chain(np.arange(192, dtype=np.uint8).reshape(8, 8, 3)), "A.TIF")
    gaso.save(gaso.load("A.TIF"), "a.pfm")
    print(chain, hashlib.sha256(gaso.load("a.pfm").tobytes()).hexdigest())
"""


def test_a_decimal_comma_and_a_dotless_i_change_nothing(tmp_path, run_script):
    command = ["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr_TR.ISO-8859-9"]
    if not shutil.which("localedef") or subprocess.call(command) != 0:
        pytest.skip("the Turkish locale cannot be made")
    (tmp_path / "a.glsl").write_text(
        "//!PARAM gain\n//!TYPE float\n//!MAXIMUM 1.5\n0.25\n\n"
        "//!HOOK MAIN\n//!BIND HOOKED\n//!WIDTH HOOKED.w 1.5 *\n"
        "vec4 hook() { return gain * HOOKED_texOff(0.375) + 1.234567890123456789e-1; }\n"
    )
    rows = "".join(f"0.{i}5 0.5 1.0e-{i}\n" for i in range(8))
    (tmp_path / "a.cube").write_text("lut_3d_size 2\nDOMAIN_MAX 0.9 0.9 0.9\n" + rows)
    assert run_script(SCRIPT, "tr_TR.ISO-8859-9") == run_script(SCRIPT, "C")
