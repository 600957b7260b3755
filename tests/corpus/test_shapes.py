"""Lists, nested fields, columns from folders, and archives."""

import gzip
import io
import json
import lzma
import zipfile
from compression import zstd

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sparknlp_embed.config.corpus import LabelledInput
from sparknlp_embed.corpus.listing import list_files
from sparknlp_embed.corpus.readers.files import read_blocks
from sparknlp_embed.errors import InputError
from tests.corpora import read_file, write_lines, write_rows

ITEMS = ["olive oil", "SKU-17", "aB3x", "Ab3X", 'it\'s, "x"\\']


def save(path, rows):
    if path.suffix == ".jsonl":
        return write_rows(path, rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".csv":
        pd.DataFrame(rows).to_csv(path, index=False)
    else:
        pq.write_table(pa.Table.from_pylist(rows), path)
    return path


def column(name, path, **settings):
    documents, rejected = read_file(path, **settings)
    assert rejected == []
    return [document.get(name) for document in documents]


def labelled(path, **settings):
    files = list_files({str(path): LabelledInput(**settings)})
    blocks = [block.documents for file in files for block in read_blocks(file)]
    return [
        (row["text"].strip(), "".join(row["labels"] or ())) for b in blocks for row in b.to_pylist()
    ]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
@pytest.mark.parametrize("items", [ITEMS, [7, 2**53 + 1]])
def test_a_list_is_tokens_as_they_are_written(tmp_path, name, items):
    path = save(tmp_path / name, [{"id": 1, "text": items}, {"id": 2, "text": []}])
    assert column("tokens", path) == [list(map(str, items)), []]
    assert column("tokens", path, lists="text") == [None, None]


def test_lists_in_csv_may_be_json_or_numpys(tmp_path):
    path = save(tmp_path / "a.csv", [{"text": json.dumps(ITEMS)}, {"text": np.array(ITEMS * 9)}])
    assert column("tokens", path, quoting="double") == [ITEMS, ITEMS * 9]
    assert column("tokens", save(tmp_path / "b.csv", [{"text": "[deleted]"}])) == [None]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_several_columns_and_lists_of_lists_are_joined(tmp_path, name):
    rows = [{"a": [["A"], ["B", "C"]], "b": "Text", "c": [1.0]}, {"a": None, "b": None, "c": [2.0]}]
    documents, _ = read_file(save(tmp_path / name, rows), text_column=["a", "b", "c"])
    found = [(row["text"].strip(), row["tokens"]) for row in documents]
    assert found == [("Text", ["A", "B", "C", "1"]), ("", ["2"])]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize(
    "sentence",
    ["The soup was fine.", "we came back for more", "汤很好。", "Hi!", "这家餐厅的菜非常好吃"],
)
def test_a_list_of_sentences_names_the_setting(tmp_path, name, sentence):
    path = save(tmp_path / name, [{"text": [sentence, sentence, "Good"]}])
    with pytest.raises(InputError, match=r"input\.lists=text"):
        read_file(path)
    assert column("text", path, lists="text") == [f"{sentence} {sentence} Good"]
    assert column("tokens", path, check_lists=False) == [[sentence, sentence, "Good"]]


def test_a_list_of_fractions_is_no_tokens(tmp_path):
    with pytest.raises(InputError, match="not lists of strings or integers"):
        read_file(save(tmp_path / "a.parquet", [{"text": [0.5]}]))
    assert (
        "strings and integers" in read_file(save(tmp_path / "a.jsonl", [{"text": [0.5]}]))[1][0][1]
    )


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_nested_fields_are_named_by_their_path(tmp_path, name):
    review = {"Body": "fine soup", "by": {"id": 7}, "stars": 5}
    rows = [
        {"review": review, "cart": [{"sku": "A-1"}, {"sku": "B-2"}], "a.b": "x", "a": {"b": "y"}}
    ]
    path = save(tmp_path / name, [*rows, {"review": None, "cart": [], "a.b": "", "a": None}])
    assert column("text", path, text_column="review.body") == ["fine soup", ""]
    ids = column("document_id", path, text_column="review.body", id_column="review.by.id")
    assert ids == ["7", f"{path}:2"]
    assert labelled(path, text_column="a.b", label_column="review.stars") == [("x", "5"), ("", "")]
    assert column("tokens", path, text_column="cart.sku") == [["A-1", "B-2"], []]
    with pytest.raises(InputError, match=r"columns are: review, review\.Body, review\.by"):
        read_file(path, text_column="review.txet")


def test_lists_in_csv_may_have_nulls_and_types_and_be_several(tmp_path):
    lists = [
        ["A-1", None, np.nan],
        [np.int64(1), np.str_("x y")],
        np.array([1.0, 2.0]),
        np.arange(2000),
    ]
    path = save(tmp_path / "a.csv", [{"a": own, "b": ["B"]} for own in lists])
    documents, rejected = read_file(path, text_column=["a", "b"])
    found = [[token for token in row["tokens"] if token] for row in documents]
    assert found == [["A-1", "B"], ["1", "x y", "B"], ["1", "2", "B"]]
    assert rejected == [(5, "a list that was saved with ... for its middle")]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv", "a.txt"])
def test_folders_give_columns(tmp_path, name):
    for folder in "label=very%20good", "label=bad/day=1", "label=__HIVE_DEFAULT_PARTITION__":
        path = tmp_path / "label=outer" / folder / name
        write_lines(path, ["soup"]) if name == "a.txt" else save(path, [{"text": "soup"}])
    assert sorted(labelled(tmp_path)) == [("soup", ""), ("soup", "bad"), ("soup", "very good")]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv"])
def test_a_files_own_column_comes_before_its_folders(tmp_path, name):
    save(tmp_path / "label=v2" / name, [{"text": "soup", "label": "good"}])
    assert labelled(tmp_path) == [("soup", "good")]


def test_a_named_column_is_found_whatever_the_files_name(tmp_path):
    for content in ["body", "soup"], ["Title", "", "id;body", "1;soup"], ['{"body": "soup"}']:
        path = write_lines(tmp_path / "export.txt", content)
        assert column("text", path, text_column="body") == ["soup"]
    with pytest.raises(InputError, match=r"(?s)columns are: body.*input\.format=text"):
        read_file(path)
    assert column("text", path, format="text") == ['{"body": "soup"}\n']
    prose = write_lines(tmp_path / "prose.txt", ["images, text, sound", "a, text, b", "x, y, z"])
    assert column("text", prose)[0] == "images, text, sound\n"


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def long_window(content):
    """Streamed, so that the frame asks for all 2 GB, as that of `zstd --long=31` does."""
    packed = bytearray((stream := zstd.ZstdCompressor()).compress(content) + stream.flush())
    packed[5] = (31 - 10) << 3
    return bytes(packed)


@pytest.mark.parametrize(
    ("ending", "pack"),
    [
        ("csv.zst", long_window),
        ("csv.xz", lzma.compress),
        ("csv.zip", lambda content: zipped({"a.csv": content, "__MACOSX/._a.csv": "\0"})),
        (
            "ZIP",
            lambda content: zipped({"d/": "", "d/a.csv.gz": gzip.compress(content), "README": ""}),
        ),
    ],
)
def test_an_archive_is_read_and_a_cut_one_refused(tmp_path, ending, pack):
    (path := tmp_path / f"reviews.{ending}").write_bytes(packed := pack(b"id,text\n1,soup\n"))
    assert (column("text", path), column("document_id", path)) == (["soup"], [f"{path}:2"])
    path.write_bytes(packed[:-5])
    with pytest.raises(InputError, match=r"cannot read .*reviews"):
        read_file(path)


def test_each_member_of_a_zip_is_read_by_its_own_name(tmp_path):
    parquet = save(tmp_path / "c.parquet", [{"text": "three"}]).read_bytes()
    members = {"./label=a/1.txt": "one", "label=b/2.csv": "text\ntwo", "label=b/3.parquet": parquet}
    (path := tmp_path / "all.zip").write_bytes(zipped(members))
    assert labelled(path) == [("one", "a"), ("two", "b"), ("three", "b")]
    assert column("document_id", path)[1] == f"{path}/label=b/2.csv:2"
    path.write_bytes(zipped({"label=c/1.txt": "one"}))
    assert labelled(path) == [("one", "c")]
    path.write_bytes(zipped(members | {"photo.jpg": "x"}))
    with pytest.raises(InputError, match=r"format of .*all\.zip/photo\.jpg"):
        read_file(path)
