import bz2
import gzip
import lzma
import os

import pytest
import zstandard
from builders.spark_log import SAMPLES, codes, only_run, refusal, small_log, written
from hypothesis import given
from hypothesis import strategies as st

from wavecast.readers import limits, local, streams

PLAIN = gzip.decompress((SAMPLES / "sample.gz").read_bytes())


def content_of(path):
    with streams.opened(next(local.find(str(path)))) as content:
        return content.stream.read(), content.cut


@pytest.mark.parametrize("codec", ["lz4", "lzf", "snappy", "zstd"])
def test_sparks_own_codecs_give_the_same_bytes(codec):
    assert content_of(SAMPLES / f"sample.{codec}") == (PLAIN, False)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstandard.compress])
def test_joined_streams_are_read_to_the_end_whatever_the_name(tmp_path, compress):
    path = written(tmp_path / "log.txt", compress(PLAIN[:5000]) + compress(PLAIN[5000:]))
    assert content_of(path) == (PLAIN, False)


@pytest.mark.parametrize("codec", ["gz", "lz4", "lzf", "snappy", "zstd"])
def test_a_cut_file_reads_as_far_as_it_goes(tmp_path, codec):
    packed = (SAMPLES / f"sample.{codec}").read_bytes()
    path = written(tmp_path / "log", packed[: len(packed) * 3 // 4])
    content, cut = content_of(path)
    assert cut
    assert PLAIN.startswith(content)
    assert len(content) > len(PLAIN) / 3
    assert codes(only_run(path)) == ["incomplete", "cut-file"]


@pytest.mark.parametrize("codec", ["lz4", "zstd"])
def test_a_log_still_being_written(codec):
    run = only_run(SAMPLES / f"sample.{codec}.inprogress")
    assert (run.status, run.seconds) == ("incomplete", None)
    assert run.task_count >= 10


def test_a_wrong_checksum_is_refused(tmp_path):
    packed = gzip.compress(small_log())
    assert "gzip data is damaged" in refusal(written(tmp_path / "log", packed[:-8] + bytes(4) + packed[-4:]))


def test_a_file_compressed_twice_is_read_but_not_for_ever(tmp_path):
    packed = gzip.compress(zstandard.compress(small_log()))
    assert only_run(written(tmp_path / "twice", packed)).task_count == 2
    for _ in range(3):
        packed = gzip.compress(packed)
    assert "limit of 4 layers" in refusal(written(tmp_path / "five times", packed))


def test_a_file_that_expands_like_no_log_is_refused(tmp_path):
    packed = zstandard.compress(small_log()) + zstandard.compress(bytes(2**24)) * 10_000
    assert "500 times its size" in refusal(written(tmp_path / "log", packed))


def test_the_decompressed_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DECOMPRESSED_BYTES", 1000)
    assert "unpacks to more than the limit" in refusal(SAMPLES / "sample.gz")


def test_a_pipe_is_read():
    output, entrance = os.pipe()
    os.write(entrance, gzip.compress(small_log()))
    os.close(entrance)
    try:
        assert only_run(f"/dev/fd/{output}").task_count == 2
    finally:
        os.close(output)


@given(st.lists(st.binary(max_size=50)), st.integers(1, 70))
def test_chunks_come_out_whole_and_in_order(chunks, step):
    stream = streams.from_chunks(iter(chunks))
    assert b"".join(iter(lambda: stream.read(step), b"")) == b"".join(chunks)
