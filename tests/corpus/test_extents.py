"""Large files and long lines: each task reads its own stretch, and none holds a whole line."""

import io
import os
import zipfile
from dataclasses import replace

import mmh3
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer
from sparknlp_embed.corpus import extents
from sparknlp_embed.corpus.long_documents import read_to_the_end, text_hashes
from sparknlp_embed.corpus.readers import lines, text
from sparknlp_embed.corpus.readers.files import read_blocks
from sparknlp_embed.corpus.splits import plan_tasks
from sparknlp_embed.store.checksums import UNREAD, checksum_from, checksum_of
from sparknlp_embed.store.location import Location
from tests.corpora import input_files, read_file


@pytest.fixture
def in_extents(monkeypatch):
    """Reads a file extent by extent. Gives its documents, and how many extents it has."""

    def read(path, size):
        monkeypatch.setattr(extents, "BLOCK_SIZE", size)
        monkeypatch.setattr(extents, "_DRIVER_RANGES", 10**6)
        cut = extents.cut_into_extents(None, input_files(path))
        blocks = [block for each in cut for block in read_blocks(each)]
        return [row for block in blocks for row in block.documents.to_pylist()], cut

    return read


@given(st.text("aé \r\n", min_size=1, max_size=80), st.integers(1, 20))
def test_byte_ranges_give_the_rows_of_the_whole_file(tmp_path, in_extents, content, size):
    (path := tmp_path / "a.txt").write_bytes(content.encode())
    documents, cut = in_extents(path, size)
    assert documents == read_file(path)[0]
    assert sum(map(extents.text_size, cut)) == len(content.encode())


def test_row_groups_and_members_give_the_rows_of_the_whole_file(tmp_path, in_extents):
    texts = [f"text {number}" for number in range(100)]
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", row_group_size=7)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number, own in enumerate(texts):
            archive.writestr(f"{number:02}.txt", own)
    for path in tmp_path.iterdir():
        documents, cut = in_extents(path, 200)
        assert documents == read_file(path)[0] and len(documents) == 100 and len(cut) > 3
        splits = [split for task in plan_tasks(cut, 3) for split in task]
        assert [split.files for split in sorted(splits, key=lambda s: s.pack)] == [[c] for c in cut]


def test_tasks_read_a_new_parquet_file_once_and_take_its_checksum(tmp_path, monkeypatch):
    generator = np.random.default_rng(0)
    cells = [generator.bytes(5000).hex() for _ in range(1600)]
    table = pa.table({"text": cells, "other": cells[::-1]})
    pq.write_table(table, path := tmp_path / "a.parquet", row_group_size=400)
    expected, read = checksum_of(Location(str(path))), []

    class Counting(io.FileIO):
        def read(self, size=-1):
            read.append(len(content := super().read(size)))
            return content

    monkeypatch.setattr(Location, "open", lambda file: pa.PythonFile(Counting(file.uri), "r"))
    monkeypatch.setattr(extents, "BLOCK_SIZE", 1 << 20)
    cut = extents.cut_into_extents(None, [replace(input_files(path)[0], checksum=UNREAD)])
    shares = [block.checksum_share for each in cut for block in read_blocks(each)]
    assert (len(cut), checksum_from(shares)) == (4, expected)
    assert 1 <= sum(read) / path.stat().st_size < 1.1


def test_a_large_csv_that_is_named_as_text_is_not_cut(tmp_path, in_extents):
    (path := tmp_path / "a.txt").write_text("id,text\n" + '1,"a\nb"\n' * 20)
    documents, cut = in_extents(path, 10)
    assert ([row["text"] for row in documents], len(cut)) == (["a\nb"] * 20, 1)


@given(st.integers(0, 300_000))
def test_a_checksum_is_the_sum_of_the_blocks_hashes(tmp_path, size):
    (path := tmp_path / "a").write_bytes(content := np.random.default_rng(0).bytes(size))
    blocks = [content[start : start + 65_536] for start in range(0, size, 65_536)]
    total = sum(mmh3.hash128(block, seed=number) for number, block in enumerate(blocks))
    assert checksum_of(Location(os.fspath(path))) == (total % 2**128).to_bytes(16, "little").hex()


@pytest.mark.parametrize("whole_file", [False, True])
def test_a_long_line_comes_in_chunks_and_is_one_document(tmp_path, monkeypatch, whole_file):
    for module in lines, text:
        monkeypatch.setattr(module, "LONG_TEXT", 16)
    long = "  " + "some words " * 9 + " " * 40 + "\n"
    (path := tmp_path / "a.txt").write_text(long if whole_file else f"first\n{long}last\n")
    (file,) = input_files(path, file_is_document=whole_file)
    blocks = [read_to_the_end(b, Tokenizer()) if b.rest else b for b in read_blocks(file)]
    assert [block.documents["row"].to_pylist() for block in blocks] == [[1], [2], [3]][
        : len(blocks)
    ]
    tokens, digest = blocks[0 if whole_file else 1].long_text
    assert tokens.to_lists() == [long.split()] and len(blocks) == (1 if whole_file else 3)
    assert digest == text_hashes(pa.table({"text": [long]}))

    path.write_bytes(long.encode()[:50] + b"\xe9 end")
    (block,) = (read_to_the_end(block, Tokenizer()) for block in read_blocks(file))
    assert (len(block.documents), block.rejected) == (0, [(1, "not in the input encoding")])
