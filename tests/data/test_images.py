import struct
import threading
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from lesionseg.data.decode.images import in_flight, read_photograph, resize
from lesionseg.errors import UserError
from tests.support import encoded, generated

PICTURE = generated(0)[0]
SIZE = PICTURE.size[::-1]
GREY = np.asarray(PICTURE.convert("L"))


def decode(content, size=SIZE):
    picture, full_size = read_photograph(content, "photo", size)
    return resize(picture, size).astype(int), full_size


def error_of(content, expected=PICTURE):
    pixels, size = decode(content)
    assert size == SIZE
    return np.abs(pixels - np.asarray(expected.convert("RGB"))).mean()


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGB", kind) for kind in ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF", "AVIF", "JPEG2000")]
    + [("RGBA", "PNG"), ("P", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF"), ("YCbCr", "JPEG")],
)
def test_formats_and_modes_give_the_picture(mode, kind):
    image = PICTURE.quantize() if mode == "P" else PICTURE.convert(mode)
    assert error_of(encoded(image, kind)) < 3


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (GREY.astype(np.uint16) * 257, "PNG"),
        (GREY.astype(">u2") * 257, "TIFF"),
        (GREY.astype(np.int32) * 257, "TIFF"),
        (GREY.astype(np.float32) / 255, "TIFF"),
    ],
)
def test_deep_grey_is_scaled_not_clipped(values, kind):
    assert error_of(encoded(Image.fromarray(values), kind), PICTURE.convert("L")) == 0


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_sixteen_bit_colour(suffix):
    deep = np.asarray(PICTURE)[..., ::-1].astype(np.uint16) * 257
    assert error_of(cv2.imencode(suffix, deep)[1].tobytes()) == 0


@pytest.mark.parametrize("bits", [8, 10, 12, 14])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_fewer_bits_in_a_sixteen_bit_file_keep_their_brightness(suffix, mode, bits):
    picture = PICTURE.convert(mode)
    values = (np.asarray(picture) * ((2**bits - 1) / 255)).round().astype(np.uint16)
    if mode != "L":
        values[..., :3] = values[..., 2::-1]
    assert error_of(cv2.imencode(suffix, values)[1].tobytes(), picture) == 0


STORED_AS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize(
    ("kind", "scale"), [("JPEG", 1), ("JPEG", 4), ("PNG", 1), ("TIFF", 1), ("WEBP", 1)]
)
def test_exif_orientation_is_applied(orientation, kind, scale):
    exif = Image.Exif()
    exif[0x0112] = orientation
    large = PICTURE.resize((PICTURE.width * scale, PICTURE.height * scale))
    stored = large.transpose(Image.Transpose[STORED_AS[orientation]])
    content = encoded(stored, kind, exif=exif)
    pixels, size = decode(content)
    assert size == large.size[::-1]
    assert np.abs(pixels - np.asarray(PICTURE)).mean() < 3

    picture, size = read_photograph(content, "photo", SIZE, as_stored=True)
    assert size == stored.size[::-1]
    assert np.abs(resize(picture, SIZE).astype(int) - resize(stored, SIZE)).mean() < 3


def test_colour_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # Another space: sRGB with its red and blue primaries exchanged.
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "Swap".encode("utf-16-be"))
    stored = Image.merge("RGB", PICTURE.split()[::-1])
    assert error_of(encoded(stored)) > 10
    assert error_of(encoded(stored, icc_profile=swapped)) < 1
    assert error_of(encoded(PICTURE, icc_profile=b"not a profile")) == 0


def test_clear_pixels_do_not_show_what_lies_under_them():
    assert decode(encoded(Image.new("RGBA", PICTURE.size, (9, 9, 9, 0))))[0].min() == 255


def test_a_thumbnail_page_is_passed_over_but_a_second_picture_is_refused():
    assert error_of(encoded(PICTURE, "TIFF", save_all=True, append_images=[PICTURE.reduce(4)])) == 0
    with pytest.raises(UserError, match="several pages"):
        decode(encoded(PICTURE, "TIFF", save_all=True, append_images=[PICTURE]))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "AVIF"])
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.95])
def test_a_file_that_is_cut_short_is_refused(kind, kept):
    content = encoded(PICTURE, kind)
    with pytest.raises(UserError, match="photo: "):
        decode(content[: int(len(content) * kept)])


def claiming(width, height, mode="L"):
    """A PNG whose header gives this size."""
    png = encoded(Image.new(mode, (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize(
    "header",
    [
        (17_000, 17_000, "1"),
        (12_000, 12_000, "RGBA"),
        (12_000, 12_000, "P"),
        (9_000, 9_000, "I;16"),
        (1, 100_000_000, "L"),
    ],
)
def test_a_picture_that_would_not_fit_in_memory_is_refused_from_its_header(header):
    with pytest.raises(UserError, match=r"over the limit.* pixels"):
        decode(claiming(*header))


def test_large_pictures_take_turns_and_small_ones_do_not():
    large, entered = claiming(8_000, 8_000, "RGB"), threading.Event()

    def enter():
        with in_flight(large, "second"):
            entered.set()

    with in_flight(large, "first"), in_flight(large, "first again"):
        small = threading.Thread(target=decode, args=[encoded(PICTURE)], daemon=True)
        small.start()
        small.join(60)
        assert not small.is_alive()
        threading.Thread(target=enter, daemon=True).start()
        assert not entered.wait(0.2)
    assert entered.wait(60)


@pytest.mark.filterwarnings("ignore:Image size")
def test_a_phones_200_megapixel_photograph_is_read_and_little_of_it_is_kept():
    content = encoded(Image.new("L", (16_320, 12_240), 90), "JPEG")
    picture, size = read_photograph(content, "photo", SIZE)
    assert size == (12_240, 16_320) and picture.width * picture.height < 2**23


def test_real_photograph_as_tools_save_it(real_data):
    clean = np.asarray(Image.open(real_data / "inputs/images/clean.png"))
    files = list((real_data / "inputs/images").iterdir())
    assert len(files) > 5
    for path in files:
        pixels, size = decode(path.read_bytes(), (192, 256))
        assert size == (192, 256)
        assert np.abs(pixels - clean).mean() < 1.5, path
    for name, cause in (("cut-short.jpg", "cut short"), ("empty.png", "is empty")):
        with pytest.raises(UserError, match=cause):
            decode((real_data / "inputs/broken" / name).read_bytes())


def test_a_png_whose_pixels_are_missing_or_fail_their_checksum_is_refused():
    png = encoded(PICTURE)
    for damaged in (png[:33] + png[-12:], png[:-13] + bytes([png[-13] ^ 1]) + png[-12:]):
        with pytest.raises(UserError, match="damaged"):
            decode(damaged)
