"""Compression, told by its first bytes. Each codec turns a stream into chunks, and raises EOFError at a cut.

Spark's lz4, snappy and lzf logs have the framing of lz4-java, snappy-java and compress-lzf.
"""

import struct
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, TypeAlias

Codec: TypeAlias = Callable[[BinaryIO], Iterator[bytes]]

_CHUNK_BYTES = 128 * 2**10
_LARGEST_BLOCK_BYTES = 64 * 2**20
_LZ4 = b"LZ4Block"
_SNAPPY = b"\x82SNAPPY\x00"


def codec_for(head: bytes) -> tuple[str, Codec] | None:
    return next(((name, codec) for magic, name, codec in _CODECS if head.startswith(magic)), None)


def _chunks(reader: Any) -> Iterator[bytes]:
    # Unlike read, read1 hands over what it has before it meets a cut.
    while chunk := reader.read1(_CHUNK_BYTES):
        yield chunk


def _gzip(stream: BinaryIO) -> Iterator[bytes]:
    import gzip

    return _chunks(gzip.GzipFile(fileobj=stream, mode="rb"))


def _bzip2(stream: BinaryIO) -> Iterator[bytes]:
    import bz2

    return _chunks(bz2.BZ2File(stream))


def _xz(stream: BinaryIO) -> Iterator[bytes]:
    import lzma

    return _chunks(lzma.LZMAFile(stream))


def _zstd(stream: BinaryIO) -> Iterator[bytes]:
    import zstandard

    # The library's own stream does not tell a cut from an end. Small steps bound what each can expand to.
    decompressor = zstandard.ZstdDecompressor()
    frame, stored = None, b""
    while stored := stored or stream.read(2048):
        frame = frame or decompressor.decompressobj()
        yield frame.decompress(stored)
        frame, stored = (None, frame.unused_data) if frame.eof else (frame, b"")
    if frame:
        raise EOFError


def _lz4(stream: BinaryIO) -> Iterator[bytes]:
    import cramjam

    while header := stream.read(21):
        magic, method, stored, size, _checksum = struct.unpack("<8sBIII", _whole(header, 21))
        if magic != _LZ4 or max(stored, size) > _LARGEST_BLOCK_BYTES:
            raise ValueError("a block's header is wrong")
        block = _whole(stream.read(stored), stored)
        yield block if method & 0xF0 == 0x10 else bytes(cramjam.lz4.decompress_block(block, output_len=size))


def _snappy(stream: BinaryIO) -> Iterator[bytes]:
    import cramjam

    while header := stream.read(4):
        if header == _SNAPPY[:4]:
            _whole(stream.read(12), 12)
            continue
        stored = int.from_bytes(_whole(header, 4))
        if stored > _LARGEST_BLOCK_BYTES:
            raise ValueError("a block's header is wrong")
        block = _whole(stream.read(stored), stored)
        if cramjam.snappy.decompress_raw_len(block) > _LARGEST_BLOCK_BYTES:
            raise ValueError("a block's size is wrong")
        yield bytes(cramjam.snappy.decompress_raw(block))


def _lzf(stream: BinaryIO) -> Iterator[bytes]:
    while header := stream.read(5):
        magic, compressed, stored = struct.unpack(">2s?H", _whole(header, 5))
        if magic != b"ZV":
            raise ValueError("a block's header is wrong")
        size = int.from_bytes(_whole(stream.read(2), 2)) if compressed else stored
        block = _whole(stream.read(stored), stored)
        block = _expand_lzf(block) if compressed else block
        if len(block) != size:
            raise ValueError("a block's size is wrong")
        yield block


def _expand_lzf(block: bytes) -> bytes:
    """A control byte under 32 starts a literal run; any other gives a length and a distance to copy from."""
    out, at = bytearray(), 0
    while at < len(block):
        control = block[at]
        at += 1
        if control < 32:
            out += block[at : at + control + 1]
            at += control + 1
            continue
        length = (control >> 5) + 2
        if length == 9:
            length += block[at]
            at += 1
        distance = ((control & 31) << 8 | block[at]) + 1
        at += 1
        if distance > len(out):
            raise ValueError("a block refers to data before its start")
        start = len(out) - distance
        copy = out[start : start + length]
        out += copy if distance >= length else (copy * (length // distance + 1))[:length]
    return bytes(out)


def _whole(part: bytes, size: int) -> bytes:
    if len(part) < size:
        raise EOFError
    return part


_CODECS: tuple[tuple[bytes | tuple[bytes, ...], str, Codec], ...] = (
    (b"\x1f\x8b", "gzip", _gzip),
    (b"\x28\xb5\x2f\xfd", "zstd", _zstd),
    (tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)), "bzip2", _bzip2),
    (b"\xfd7zXZ\x00", "xz", _xz),
    (_LZ4, "lz4", _lz4),
    (_SNAPPY, "snappy", _snappy),
    ((b"ZV\x00", b"ZV\x01"), "lzf", _lzf),
)
