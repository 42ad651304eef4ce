"""DVPP's pixels, beside those of libjpeg (through Pillow) and OpenCV; and the samples."""

import io
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
from PIL import Image, ImageOps

import acl
from acl import media
from board import BAD, do, download, upload

SAMPLES = Path(__file__).parents[3] / "samples"
GRAY, NV12, NV21, RGB, RGBA, UNKNOWN = 0, 1, 2, 12, 16, 10000


@pytest.fixture
def channel(device):
    handle = media.dvpp_create_channel_desc()
    do(media.dvpp_create_channel(handle))
    return handle


def noise(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def photo(width, height, channels=3):
    return cv2.resize(noise(height // 6, width // 6, channels), (width, height), interpolation=cv2.INTER_CUBIC)


def saved(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def picture(rows, kind, width, height, height_stride=None):
    """`rows` are all of its bytes."""
    handle = media.dvpp_create_pic_desc()
    fields = {"data": upload(rows), "size": rows.nbytes, "format": kind, "width": width, "height": height}
    fields |= {"width_stride": rows[0].nbytes, "height_stride": height_stride or height}
    for name, value in fields.items():
        do(getattr(media, f"dvpp_set_pic_desc_{name}")(handle, value))
    return handle


def rows_of(handle):
    do(acl.rt.synchronize_stream(0))
    data = download(media.dvpp_get_pic_desc_data(handle), media.dvpp_get_pic_desc_size(handle))
    stride = media.dvpp_get_pic_desc_width_stride(handle)
    return data[: len(data) // stride * stride].reshape(-1, stride)


def nv12_planes(handle):
    rows, width, height = rows_of(handle), media.dvpp_get_pic_desc_width(handle), media.dvpp_get_pic_desc_height(handle)
    chroma = rows[media.dvpp_get_pic_desc_height_stride(handle) :][: height // 2, :width]
    return rows[:height, :width], chroma.reshape(height // 2, width // 2, 2)


def decode(channel, file, kind, codec="jpeg"):
    size = do(getattr(media, f"dvpp_{codec}_predict_dec_size")(acl.util.bytes_to_ptr(file), len(file), kind))
    output = picture(np.zeros(size, np.uint8), kind, 0, 0)
    do(media.dvpp_set_pic_desc_width_stride(output, 0))
    do(getattr(media, f"dvpp_{codec}_decode_async")(channel, upload(file), len(file), output, 0))
    return output


def ycbcr_of(file):
    image = Image.open(io.BytesIO(file))
    image.draft("YCbCr", None)
    return np.asarray(ImageOps.exif_transpose(image))


def assert_near(got, wanted, levels):
    assert got.shape == wanted.shape
    assert np.abs(got.astype(int) - wanted).max() <= levels


def halved(plane):
    return cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_decodes_upright(channel, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    file = saved(Image.fromarray(photo(150, 70)), subsampling=0, exif=exif)
    wanted = ycbcr_of(file)
    assert do(media.dvpp_jpeg_get_image_info(acl.util.bytes_to_ptr(file), len(file))) == (*wanted.shape[1::-1], 3)
    luma, chroma = nv12_planes(decode(channel, file, NV12))
    assert_near(luma, wanted[..., 0], 0)
    assert_near(chroma, halved(wanted[..., 1:]), 1)


@pytest.mark.parametrize("subsampling", [1, 2])
def test_an_odd_jpeg_gets_even_sides_and_its_own_chroma(channel, subsampling):
    # Colour changes only from block to block, so that libjpeg's smoothing of it can be left out.
    colours = np.kron(noise(5, 6, 3), np.ones((16, 16, 1), np.uint8))[:67, :91]
    colours[..., 0] = photo(91, 67, 1)
    file = saved(Image.frombytes("YCbCr", (91, 67), colours.tobytes()), subsampling=subsampling)
    luma, chroma = nv12_planes(decode(channel, file, NV21))
    wanted = ycbcr_of(file)
    assert_near(luma, np.pad(wanted[..., 0], (0, 1), "edge"), 0)
    assert_near(chroma[1::8, 1::8], wanted[2::16, 2::16, :0:-1], 0)
    own = decode(channel, file, UNKNOWN)
    do(acl.rt.synchronize_stream(0))
    assert media.dvpp_get_pic_desc_format(own) == {1: 4, 2: NV21}[subsampling]


def test_gray_jpegs_decode_and_others_name_their_cause(channel):
    gray = saved(Image.fromarray(photo(64, 48, 1)))
    luma, chroma = nv12_planes(decode(channel, gray, NV12))
    assert_near(luma, np.asarray(Image.open(io.BytesIO(gray))), 0)
    assert (chroma == 128).all()
    assert_near(nv12_planes(decode(channel, gray[:-2], NV12))[0], luma, 0)
    image = Image.fromarray(photo(64, 48))
    for file, cause in [(saved(image, progressive=True), "progressive"), (saved(image.convert("CMYK")), "CMYK")]:
        assert media.dvpp_jpeg_predict_dec_size(acl.util.bytes_to_ptr(file), len(file), NV12) == (0, 148052)
        assert cause in acl.get_recent_err_msg()


@pytest.mark.parametrize(("mode", "channels"), [("RGB", 3), ("RGBA", 4), ("L", 3), ("LA", 4), ("P", 3), ("1", 3)])
def test_a_png_decodes(channel, mode, channels):
    image = Image.fromarray(photo(50, 37, 4)).convert("RGB" if mode == "P" else "RGBA").convert(mode)
    file = saved(image, "PNG")
    assert do(media.dvpp_png_get_image_info(acl.util.bytes_to_ptr(file), len(file)))[:2] == (50, 37)
    rows = rows_of(decode(channel, file, UNKNOWN, "png"))
    assert rows.shape == (48, 128 * channels)
    assert_near(rows.reshape(48, 128, -1)[:37, :50], np.asarray(image.convert("RGBA"))[..., :channels], 0)
    decode(channel, file[:-60], RGB, "png")
    assert acl.rt.synchronize_stream(0) == BAD


@pytest.mark.parametrize(("number", "method"), [(0, cv2.INTER_LINEAR), (2, cv2.INTER_NEAREST)])
@pytest.mark.parametrize("size", [(224, 224), (50, 34), (150, 100), (30, 500)])
def test_resizing_is_opencvs(channel, number, method, size):
    config = media.dvpp_create_resize_config()
    do(media.dvpp_set_resize_config_interpolation(config, number))
    source = picture(noise(312, 384), NV12, 300, 200, 208)
    output = picture(np.zeros(((size[1] + 2) * 3 // 2, 256), np.uint8), NV12, *size, size[1] + 2)
    do(media.dvpp_vpc_resize_async(channel, source, output, config, 0))
    for got, plane in zip(nv12_planes(output), nv12_planes(source), strict=True):
        assert_near(got, cv2.resize(plane, got.shape[1::-1], interpolation=method), 1)
    assert not rows_of(output)[:, size[0] :].any()


@pytest.mark.parametrize(
    ("kind", "order"), [(13, "bgr"), (14, "argb"), (15, "abgr"), (16, "rgba"), (17, "bgra"), (11, "yuv")]
)
def test_colours_convert_both_ways(channel, kind, order):
    rgb = noise(8, 12, 3)
    planes = dict(
        zip("rgbyvu", np.dstack([rgb, cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)]).transpose(2, 0, 1), strict=True)
    )
    wanted = np.dstack([planes.get(letter, np.full((8, 12), 255, np.uint8)) for letter in order])
    output, back = picture(np.zeros_like(wanted), kind, 12, 8), picture(np.zeros_like(rgb), RGB, 12, 8)
    do(media.dvpp_vpc_convert_color_async(channel, picture(rgb, RGB, 12, 8), output, 0))
    do(media.dvpp_vpc_convert_color_async(channel, output, back, 0))
    assert_near(rows_of(output).reshape(wanted.shape), wanted, 1)
    assert_near(rows_of(back).reshape(rgb.shape), rgb, 1)


@pytest.mark.parametrize(("kind", "order"), [(7, "YUyV"), (8, "UYVy"), (9, "YVyU"), (10, "VYUy")])
def test_packed_422_becomes_semiplanar(channel, kind, order):
    packed = noise(8, 6, 4)
    output = picture(np.zeros((16, 12), np.uint8), 3, 12, 8)
    do(media.dvpp_vpc_convert_color_async(channel, picture(packed, kind, 12, 8), output, 0))
    wanted = [packed[..., [order.index(letter) for letter in pair]].reshape(8, 12) for pair in ("Yy", "UV")]
    assert_near(rows_of(output), np.vstack(wanted), 0)


@pytest.mark.parametrize(
    ("kind", "method"),
    list(enumerate([cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT, cv2.BORDER_REFLECT_101])),
)
def test_borders_are_opencvs(channel, kind, method):
    config, source = media.dvpp_create_border_config(), noise(6, 10, 3)
    for name, value in {"border_type": kind, "top": 1, "bottom": 14, "left": 3, "right": 2}.items():
        do(getattr(media, f"dvpp_set_border_config_{name}")(config, value))
    for index, value in enumerate((114, 9, 200)):
        do(media.dvpp_set_border_config_value(config, index, value))
    wanted = cv2.copyMakeBorder(source, 1, 14, 3, 2, method, value=(114, 9, 200))
    output = picture(np.zeros_like(wanted), RGB, 15, 21)
    do(media.dvpp_vpc_make_border_async(channel, picture(source, RGB, 10, 6), output, config, 0))
    assert_near(rows_of(output).reshape(wanted.shape), wanted, 0)


def test_a_batch_crops_nv12_from_even_and_odd_places(channel):
    inputs, outputs = media.dvpp_create_batch_pic_desc(1), media.dvpp_create_batch_pic_desc(2)
    pictures = [media.dvpp_get_pic_desc(*pair) for pair in ((inputs, 0), (outputs, 0), (outputs, 1))]
    for handle, side in zip(pictures, (32, 12, 12), strict=True):
        model = picture(noise(side * 3 // 2, side), NV12, side, side)
        for name in ("data", "size", "format", "width", "height", "width_stride", "height_stride"):
            do(getattr(media, f"dvpp_set_pic_desc_{name}")(handle, getattr(media, f"dvpp_get_pic_desc_{name}")(model)))
    areas = [media.dvpp_create_roi_config(at, at + 11, at, at + 11) for at in (4, 7)]
    assert media.dvpp_vpc_batch_crop_async(channel, inputs, [2], outputs, areas, 0) == (outputs, 0)
    luma, chroma = nv12_planes(pictures[0])
    for handle, at in zip(pictures[1:], (4, 7), strict=True):
        window = np.s_[at : at + 12, at : at + 12]
        assert_near(nv12_planes(handle)[0], luma[window], 0)
        assert_near(nv12_planes(handle)[1], halved(chroma.repeat(2, 0).repeat(2, 1)[window]), 1)
    assert media.dvpp_vpc_batch_crop_resize_async(channel, inputs, [2], outputs, areas[:1], 0, 0) == BAD


def test_libjpeg_reads_what_is_encoded(channel):
    source, config = picture(noise(75, 80), NV12, 70, 50), media.dvpp_create_jpege_config()
    size = np.int32([do(media.dvpp_jpeg_predict_enc_size(source, config))])
    data = do(media.dvpp_malloc(size[0]))
    assert media.dvpp_jpeg_encode_async(channel, source, data, 8, config, 0) == BAD
    do(media.dvpp_jpeg_encode_async(channel, source, data, acl.util.numpy_to_ptr(size), config, 0))
    luma, chroma = nv12_planes(source)
    file = download(data, size[0]).tobytes()
    assert_near(ycbcr_of(file)[..., 0], luma, 2)
    assert_near(nv12_planes(decode(channel, file, NV12))[1], chroma, 2)


@pytest.mark.parametrize("program", [["dvpp_classify"], [sys.executable, "-B", SAMPLES / "ascend/dvpp_classify.py"]])
def test_the_samples_give_onnxruntimes_labels(program, tmp_path):
    model = str(SAMPLES / "demo/fashion.onnx")
    (tmp_path / "y.cfg").write_text(
        "aipp_op { aipp_mode: static input_format: YUV420SP_U8 var_reci_chn_0: 0.00392157 }"
    )
    subprocess.run(["atc-lite", model, "--insert_op_conf=y.cfg"], cwd=tmp_path, check=True, capture_output=True)
    session, wanted = onnxruntime.InferenceSession(model), {}
    for path in (SAMPLES / "demo/images").iterdir():
        jpeg = tmp_path / f"{path.stem}.jpg"
        Image.open(path).convert("RGB").resize((140, 112)).save(jpeg, quality=95)
        pixels = cv2.resize(cv2.imread(jpeg, cv2.IMREAD_GRAYSCALE), (28, 28))
        wanted[jpeg.name] = str(session.run(None, {"image": np.float32(pixels / 255)[None, None]})[0].argmax())
    said = subprocess.run([*program, "fashion.om", *wanted], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert dict(re.findall(r"(\S+): class (\d)", said.stdout)) == wanted
    assert len(set(wanted.values())) >= 7
    failed = subprocess.run([*program, "fashion.om", "y.cfg"], cwd=tmp_path, capture_output=True, text=True)
    assert (failed.returncode, "Not a JPEG" in failed.stderr) == (1, True)
