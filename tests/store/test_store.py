import json
import shutil
from contextlib import nullcontext

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer
from sparknlp_embed.corpus.readers.files import read_blocks
from sparknlp_embed.corpus.staging import Batch
from sparknlp_embed.errors import EmbedError, InputError
from sparknlp_embed.store import parts
from sparknlp_embed.store.layout import Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.registry import MOST_WORD_FILES, WORDS, assign_ids, registry_files
from sparknlp_embed.store.writing import writing
from sparknlp_embed.text.word_index import WordIndex
from tests.corpora import input_files, snapshot, write_lines
from tests.faults import KilledError, killed_at


@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=12), min_size=1, max_size=8))
def test_a_part_reads_back_in_bounded_pieces(tmp_path, monkeypatch, documents):
    monkeypatch.setattr(parts, "PIECE_TOKENS", 3)
    monkeypatch.setattr(parts, "ROW_GROUP_TOKENS", 7)
    lines = [" ".join([*document, "."]) for document in documents]
    (file,) = input_files(write_lines(tmp_path / "a.txt", lines))
    part = Batch(1, Location(str(tmp_path)), Tokenizer()).stage_text("p", list(read_blocks(file)))
    root, sizes = part.attempt, part.record.row_group_tokens
    id_map = parts.read_id_map(root, "p", WordIndex(pa.chunked_array([list("abcde")])))
    groups = [parts.read_tokens(root, "p", [group])[0] for group in range(len(sizes))]
    assert [len(group) for group in groups] == sizes
    assert max(sizes) < 7 + 3
    streamed = "".join("abcde"[id_map[i]] for group in groups for i in group)
    assert streamed == "".join(map("".join, documents))
    assert parts.read_documents(root, "p").tokens.to_lists() == documents


def test_an_id_never_changes_its_word(tmp_path):
    root = Location(str(tmp_path))

    def ids(*tokens):
        return assign_ids(Store(root), pa.chunked_array([tokens]), root).to_pylist()

    assert ids("b", "a") == [2, 3]
    assert ids("c", "a") == [4, 3]
    assert ids("d", "b", "c") == [5, 2, 4]


def test_the_registry_is_merged_and_loses_no_id_wherever_that_is_killed(tmp_path):
    def ids(folder, *tokens):
        root = Location(str(tmp_path / folder))
        return assign_ids(Store(root), pa.chunked_array([tokens]), root).to_pylist()

    words = [f"w{number}" for number in range(MOST_WORD_FILES + 2)]
    for word in words[:-2]:
        ids("start", word)
    for write in 0, 1, 2, 3, 9, None:
        folder = shutil.copytree(tmp_path / "start", tmp_path / str(write))
        with nullcontext() if write is None else pytest.raises(KilledError), killed_at(write):
            ids(folder.name, words[-2])
        assert ids(folder.name, *words) == list(range(2, len(words) + 2))
        files = registry_files(Store(Location(str(folder))), WORDS)
        assert write == 9 or sum(len(file.read_table()) for file in files) == len(words)
    assert len(files) == 2


def test_a_second_writer_is_turned_away(tmp_path):
    store = Store(Location(str(tmp_path / "store")))
    with writing(store) as (_, staging):
        (staging / "work").write_text("in progress")
        with pytest.raises(EmbedError, match="another run"), writing(store):
            pass
        assert (staging / "work").exists()


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    write_lines(tmp_path / "documents" / "notes.txt", ["mine"])
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match="not a store"), writing(Store(Location(str(tmp_path)))):
        pass
    assert snapshot(tmp_path) == before


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "store.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        Store(Location(str(tmp_path))).saved()


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def blocks():
        yield b"half"
        raise OSError("disk full")

    target = Location(str(tmp_path / "current.json"))
    target.write_text("old")
    with pytest.raises(OSError, match="disk full"):
        target.write_blocks(blocks())
    assert snapshot(tmp_path) == {tmp_path / "current.json": b"old"}
