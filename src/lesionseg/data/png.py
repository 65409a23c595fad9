"""What Pillow does not do for a PNG: check its pixels, and be quick on masks."""

import struct

import deflate

_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PLAIN_GREY = bytes([8, 0, 0, 0, 0])  # 8 bits, one channel, not interlaced


def ready_to_decode(content: bytes, max_pixels: int) -> bytes:
    """Raises ValueError for a damaged PNG. Files of other formats are returned as they are.

    zlib expands a mask's long runs a byte at a time, which takes longer than decoding its
    photograph. So a grey PNG is expanded with libdeflate, and handed on without compression.
    """
    if not content.startswith(_START):
        return content
    spans = _pixel_chunks(content)
    width, height = struct.unpack_from(">II", content, 16)
    if content[24:29] != _PLAIN_GREY or width * height > max_pixels:
        return content
    compressed = b"".join(content[start + 8 : stop - 4] for start, stop in spans)
    try:
        stored = deflate.zlib_compress(deflate.zlib_decompress(compressed, (width + 1) * height), 0)
    except deflate.DeflateError:
        return content  # Pillow allows surplus bytes, and explains anything worse
    head = struct.pack(">I4s", len(stored), b"IDAT")
    tail = struct.pack(">I", deflate.crc32(stored, deflate.crc32(b"IDAT")))
    return b"".join([content[: spans[0][0]], head, stored, tail, content[spans[-1][1] :]])


def _pixel_chunks(content: bytes) -> list[tuple[int, int]]:
    start, spans, view = 8, [], memoryview(content)
    while start + 8 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        stop = start + length + 12
        if kind == b"IDAT":
            if deflate.crc32(view[start + 4 : stop - 4]).to_bytes(4) != content[stop - 4 : stop]:
                raise ValueError("its pixels do not match their checksum")
            spans.append((start, stop))
        start = stop
    if not spans:
        raise ValueError("it holds no pixels")
    return spans
