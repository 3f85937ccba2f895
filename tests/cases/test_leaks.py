"""Nothing comes out that its owner took for hidden."""

import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.PngImagePlugin
import pytest
from everyday import PROGRAM, command, decoded, ffmpeg, is_near, picture, probe, shown, video_of

import gaso

GPS, DETAILS, SERIAL, MAKERS_NOTE = 0x8825, 0x8769, 0xA431, 0x927C


@pytest.mark.parametrize("kind", ["jpg", "ppm", "pfm"])
def test_erased_pixels_are_white_in_a_picture(front, kind):
    with PIL.Image.open("hidden-pixels.png") as image:
        hidden = np.asarray(image)[..., 3] == 0
    assert any("flattened" in note for note in front("hidden-pixels.png", f"a.{kind}", quality=100))
    result = gaso.load("a.pfm") * 255 if kind == "pfm" else shown(f"a.{kind}")
    assert is_near(result[hidden], 255, 4)


def test_erased_pixels_are_black_in_video_even_if_the_first_frame_has_none():
    with PIL.Image.open("hidden-pixels.png") as image:
        hidden = np.asarray(image)[..., 3] == 0
        image.convert("RGB").save("f1.png")
        image.save("f2.png")
    for source in ("f2.png", "f%d.png"):
        command(f"{source} a.mp4 -y --crf 0 pix_fmt=yuv444p")
        assert is_near(decoded("a.mp4")[-1][hidden], 0)


def test_an_array_keeps_what_alpha_hides(front):
    front("hidden-pixels.png", "a.npy")
    with PIL.Image.open("hidden-pixels.png") as image:
        assert np.array_equal(np.load("a.npy"), image)


def private_parts(name):
    with PIL.Image.open(name) as image:
        exif = image.getexif()
        return bool(exif.get_ifd(GPS)), SERIAL in exif.get_ifd(DETAILS)


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "webp"])
def test_the_place_and_serial_number_stay_behind_unless_asked_for(front, kind):
    name = f"a.{kind}"
    assert len(front("tagged.jpg", name)) == 1
    assert private_parts(name) == (False, False)
    assert b"12345" not in Path(name).read_bytes()
    assert front("tagged.jpg", name, metadata="all") == []
    assert front(name, name, "invert") == []
    assert private_parts(name) == (True, True)
    front(name, name, metadata="safe")
    assert private_parts(name) == (False, False)


def test_none_keeps_only_the_profile(front):
    assert front("tagged.jpg", "a.jpg", metadata="none") == []
    assert not re.search(b"Exif|Example", Path("a.jpg").read_bytes())
    front("display-p3.png", "a.png", metadata="none")
    assert is_near(shown("a.png"), (200, 90, 50))


def test_a_folder_gets_one_note():
    Path("all").mkdir()
    for name in ("a.jpg", "b.jpg", "c.mp4"):
        shutil.copy("tagged.jpg" if name.endswith("jpg") else "phone.mp4", f"all/{name}")
    assert sum("serial" in note for note in command("all out")) == 1


@pytest.mark.parametrize("kind", ["mp4", "mov", "mkv"])
def test_a_videos_place_stays_behind_unless_asked_for(kind):
    def has_place():
        return "location" in str(probe(f"a.{kind}")).lower().replace("chroma_location", "")

    assert sum("place" in note for note in command(f"phone.mp4 a.{kind}")) == 1
    assert not has_place()
    command(f"phone.mp4 a.{kind} -y --metadata all")
    command(f"a.{kind} a.{kind} -y")
    assert has_place()


def test_a_drones_klv_track_stays_behind_unless_asked_for():
    # The ffmpeg program cannot make such a track, so one of sound is relabelled.
    ffmpeg("-f lavfi -i testsrc=d=0.2 -f lavfi -i sine=d=0.2 -c:a libopus in.ts")
    stream = bytearray(Path("in.ts").read_bytes())
    for label in list(re.finditer(b"\x05\x04Opus", stream)):
        stream[label.start() : label.end()] = b"\x05\x04KLVA"
        table = label.start() // 188 * 188 + 5
        end, checksum = table + stream[table + 2] - 1, 0xFFFFFFFF
        for byte in stream[table:end]:
            checksum ^= byte << 24
            for _ in range(8):
                checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
        stream[end : end + 4] = checksum.to_bytes(4)
    Path("in.ts").write_bytes(stream)
    assert any("place" in note for note in command("in.ts safe.ts"))
    command("in.ts all.ts --metadata all")
    assert "klv" not in str(probe("safe.ts"))
    assert "klv" in str(probe("all.ts"))


@pytest.mark.parametrize("kind", ["mp4", "mkv"])
@pytest.mark.parametrize("policy", ["safe", "all", "none"])
def test_a_covers_place_stays_behind_unless_asked_for(kind, policy):
    streams = "-map 0:v -map 1 -c copy -disposition:v:1 attached_pic"
    ffmpeg(f"-i phone.mp4 -i tagged.jpg {streams} in.mp4")
    notes = command(f"in.mp4 a.{kind} --metadata {policy}")
    assert sum("place" in note for note in notes) == (policy == "safe")
    ffmpeg(f"-i a.{kind} -map 0:v:1 -c copy cover.jpg")
    assert private_parts("cover.jpg") == (policy == "all", policy == "all")
    assert np.abs(1.0 * gaso.load("cover.jpg") - gaso.load("tagged.jpg")).mean() < 2


def test_a_videos_other_tags_are_kept_unless_none_are_wanted():
    ffmpeg("-i film.mkv -c copy -metadata title=Holiday -metadata:s:v language=fra in.mkv")
    command("in.mkv safe.mkv")
    command("in.mkv none.mkv --metadata none")
    assert "Holiday" in str(probe("safe.mkv"))
    assert "Holiday" not in str(probe("none.mkv"))
    assert video_of("none.mkv")["tags"]["language"] == "fra"


@pytest.mark.parametrize("policy", ["safe", "all"])
def test_a_preview_in_a_makers_note_never_survives(front, policy):
    preview = io.BytesIO()
    picture().save(preview, "jpeg", comment="as it was")
    exif = PIL.Image.Exif()
    exif[DETAILS] = {MAKERS_NOTE: b"settings" + preview.getvalue() + b"lens"}
    picture().save("a.jpg", exif=exif)
    front("a.jpg", "b.jpg", "gaussian(4)", metadata=policy)
    result = Path("b.jpg").read_bytes()
    assert b"as it was" not in result
    assert preview.getvalue()[-40:-2] not in result
    assert (b"settings" in result and b"lens" in result) == (policy == "all")


def test_xmp_is_read_as_xml(front):
    xmp = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
      <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
      <rdf:Description xmlns:a="http://ns.adobe.com/xap/1.0/" xmlns:e="http://ns.adobe.com/exif/1.0/"
          e:GPSLatitude = 'secret' a:Label="kept">
        <a:Thumbnails rdf:parseType="Resource" ><image>secret</image></a:Thumbnails >
        <e:GPSLongitude>secret</e:GPSLongitude>
        <aux:SerialNumber xmlns:aux="a">secret</aux:SerialNumber>
      </rdf:Description></rdf:RDF></x:xmpmeta>"""
    picture().save("a.jpg", xmp=xmp)
    front("a.jpg", "b.png")
    assert re.findall(b"secret|kept", Path("b.png").read_bytes()) == [b"kept"]
    picture().save("cut.jpg", xmp=xmp[:-30])
    assert any("damaged" in note for note in front("cut.jpg", "b.png"))
    assert b"secret" not in Path("b.png").read_bytes()


def test_a_place_in_png_text_stays_behind(front):
    text = PIL.PngImagePlugin.PngInfo()
    text.add_text("exif:GPSLatitude", "secret")
    with PIL.Image.open("tagged.jpg") as image:
        exif = image.info["exif"]
    text.add_text("Raw profile type exif", f"\nexif\n{len(exif):8}\n{exif.hex()}\n")
    picture().save("a.png", pnginfo=text)
    front("a.png", "b.png")
    assert not re.search(b"secret|12345|3132333435", Path("b.png").read_bytes())


def test_a_name_is_text_in_a_spreadsheet():
    names = ["+1.png", "-1.png", "=1+1.png", "@a.png", "a;=1.png"]
    Path("all").mkdir()
    for name in names:
        picture("L").save(f"all/{name}")
    command("all a.csv -f stats")
    with Path("a.csv").open() as file:
        cells = {row["file"] for row in csv.DictReader(file)}
    assert cells == {f"./{name}" for name in names[:4]} | {"a;=1.png"}


@pytest.mark.parametrize("name", ["\x1b]0;title\x07.jpg", "\u009b2J.jpg", "a\rb.jpg"])
def test_a_name_is_text_in_a_terminal(name):
    Path("all").mkdir()
    shutil.copy("motion.jpg", f"all/{name}")
    Path(f"all/empty{name}").touch()
    Path(f"all/{name}.txt").write_text("words")
    for source, target in (("all", "out"), (f"all/{name}", "a.png"), (f"gone{name}", "b.png")):
        printed = subprocess.run([PROGRAM, "run", source, target], capture_output=True).stderr
        assert b"\\x" in printed
        assert printed.decode().replace("\n", "").isprintable()
    with pytest.raises(gaso.Error) as caught:
        gaso.load(f"all/empty{name}")
    assert str(caught.value).isprintable()
