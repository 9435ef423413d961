"""Input past a limit is refused, and input just under it is read, with memory and processor time capped."""

import itertools
import resource
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MIB = 1 << 20


@pytest.fixture
def capped(repjudge):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1024 * MIB, 1024 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    def run(name, expect):
        return repjudge("filter", name, "--min=9", "-o", "out.jsonl", expect=expect, preexec_fn=cap).err

    return run


def pack(path, start, block, count, end=b""):
    """A zstd file of `count` blocks, made without holding or packing them all."""
    frames = [pa.compress(piece, "zstd", asbytes=True) for piece in (start, block, end)]
    path.write_bytes(frames[0] + frames[1] * count + frames[2])
    return path


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("in.jsonl.zst", b'{"total_score": 1, "a": "', b'"}\n'),
        ("in.json.zst", b'[{"total_score": 1, "a": "', b'"}]'),
        ("in.csv.zst", b'total_score,a\n1,"', b'"\n'),
    ],
    ids=["jsonl", "json", "csv"],
)
def test_row_size(repjudge, capped, name, start, end):
    assert "limit of 64 MiB" in capped(pack(repjudge.folder / name, start, b"x" * MIB, 100_000, end), expect=1)
    assert "Kept 0 of 1 row" in capped(pack(repjudge.folder / name, start, b"x" * MIB, 63, end), expect=0)


def test_nesting(repjudge, capped):
    for depth, code in [(127, 0), (128, 3)]:
        row = '{"total_score": 1, "a": ' + "[" * depth + "]" * depth + "}"
        (repjudge.folder / "in.jsonl").write_text('{"total_score": 1}\n' + row)
        assert ("limit of 128 levels" in capped("in.jsonl", expect=code)) == (code == 3)


def test_columns(repjudge, capped):
    for count, code in [(16_384, 0), (16_385, 1)]:
        row = {f"c{index}": 1 for index in range(count - 1)} | {"total_score": 1}
        repjudge.write_rows("in.jsonl", [row])
        (repjudge.folder / "in.csv").write_text(",".join(row) + "\n" + ",".join("1" * count))
        for name in ("in.jsonl", "in.csv"):
            assert ("limit of 16384" in capped(name, expect=code)) == (code == 1)


@pytest.mark.parametrize(
    ("name", "start", "block", "code", "cause"),
    [
        ("in.csv.zst", b"total_score,a\n1,2\n", b",", 3, "cells, but the header has 2"),
        ("in.jsonl.zst", b'{"total_score": 1}\n{', b'"":0,', 3, "limit of 16384"),
    ],
    ids=["csv", "jsonl"],
)
def test_one_row_of_countless_cells(repjudge, capped, name, start, block, code, cause):
    path = pack(repjudge.folder / name, start, block * MIB, 10, b'"":0}')
    assert cause in capped(path, expect=code)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["in.jsonl.zst", "in.csv.zst"])
def test_unpacked_size_of_text(repjudge, capped, name):
    assert "over 1 GiB and over 200 times" in capped(pack(repjudge.folder / name, b"", b"\n" * MIB, 100_000), expect=1)


@pytest.mark.slow
def test_unpacked_size_of_a_workbook(repjudge, capped):
    openpyxl.Workbook().save(repjudge.folder / "empty.xlsx")
    with (
        zipfile.ZipFile(repjudge.folder / "empty.xlsx") as empty,
        zipfile.ZipFile(repjudge.folder / "in.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
    ):
        for name in empty.namelist():
            with bomb.open(name, "w") as part:
                part.writelines(itertools.repeat(b" " * MIB, 1100) if "sheet1" in name else [empty.read(name)])
    assert "over 1 GiB and over 200 times" in capped("in.xlsx", expect=1)


@pytest.mark.slow
def test_unpacked_size_of_parquet(repjudge, capped):
    table = pa.table({"total_score": [1], "a": ["x" * 32 * MIB]})
    with pq.ParquetWriter(repjudge.folder / "in.parquet", table.schema, compression="zstd") as writer:
        for _ in range(40):
            writer.write_table(table)
    assert "over 1 GiB and over 200 times" in capped("in.parquet", expect=1)


@pytest.mark.slow
def test_repeated_parquet_text_is_read_a_little_at_a_time(repjudge, capped):
    text = pa.DictionaryArray.from_arrays([0] * 2000, ["x" * MIB])
    pq.write_table(pa.table({"total_score": [1] * 2000, "a": text}), repjudge.folder / "in.parquet", store_schema=False)
    assert "Kept 0 of 2,000 rows" in capped("in.parquet", expect=0)
