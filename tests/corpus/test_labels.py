"""Reading labels, and reading every row."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sparknlp_embed.config.corpus import InputToPredict, LabelledInput
from sparknlp_embed.corpus.listing import list_files
from sparknlp_embed.corpus.preflight import check_readable
from sparknlp_embed.corpus.readers.files import read_blocks
from sparknlp_embed.errors import InputError


def read(path, content, settings, column):
    if isinstance(content, dict):
        pq.write_table(pa.table(content), path)
    else:
        path.write_text(content)
    check_readable(files := list_files({str(path): settings}))
    return [cell for block in read_blocks(files[0]) for cell in block.documents[column].to_pylist()]


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        (
            "a.csv",
            "Title\n\n Label ;text\n007;a\n;;\n NA ;b\n;c\nnull;\n",
            [["007"], ["NA"], None, ["null"]],
        ),
        (
            "a.jsonl",
            '{"text":"a","label":true}\n{"text":"b","LABEL":7}\n{"text":"c"}',
            [["true"], ["7"], None],
        ),
        (
            "a.jsonl",
            '{"text":"a","label":["x", 1, null]}\n{"text":"b","label":[]}\n{"text":"b","label":""}',
            [["x", "1"], [], None],
        ),
        ("a.csv", "text,label\na,\"['x', 'y z']\"\nb,[]\nc,[x]\n", [["x", "y z"], [], ["[x]"]]),
        (
            "a.parquet",
            {"label": [["x", "y"], [], None], "text": list("abc")},
            [["x", "y"], [], None],
        ),
        ("a.parquet", {"label": [1.0, float("nan")], "text": list("ab")}, [["1"], None]),
        ("a.parquet", {"label": pa.array(["nan"]).dictionary_encode(), "text": ["a"]}, [["nan"]]),
    ],
)
def test_labels_stay_as_they_were_written(tmp_path, name, content, labels):
    assert read(tmp_path / name, content, LabelledInput(), "labels") == labels


@pytest.mark.parametrize("name", ["a.txt", "cooking.train", "rows"])
def test_fasttexts_labels_are_found_anywhere_in_a_line_and_are_never_text(tmp_path, name):
    content = "\ufeff__label__a __label__b-c one\r\n\ntwo\t__label__é\nx__label__y\n"
    labels = read(tmp_path / name, content, LabelledInput(), "labels")
    assert labels == [["a", "b-c"], ["é"], None]
    texts = read(tmp_path / name, content, InputToPredict(), "text")
    assert [text.strip() for text in texts] == ["one", "", "two", "x__label__y"]


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("a.csv", "id,text,Category\n1,a,b\n", {}, "input.label_column=Category"),
        ("a.csv", "text,label\na,b\n", {"label_column": "Text"}, "both the label and the text"),
        ("a.txt", "a\n", {}, "plain text, which has no column for labels"),
        ("a.jsonl", '{"text":"a","label":{"x":1}}', {}, "a JSON object where labels"),
        ("a.parquet", {"text": ["a"], "label": [{"x": 1}]}, {}, "label"),
    ],
)
def test_what_is_no_label_is_refused(tmp_path, name, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content, LabelledInput(**settings), "label")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "a\n\nb\n"),
        ("a.csv", 'text\na\n""\nb\n'),
        ("a.csv", "id,text\n1,a\n,\n\n3,b\n"),
        ("a.csv", "text\na\n\nb\n"),
        ("a.jsonl", '{"text":"a"}\n{"id":2}\n\n{"text":"b"}'),
    ],
)
def test_a_row_without_text_is_a_document_to_predict(tmp_path, name, content):
    texts = read(tmp_path / name, content, InputToPredict(), "text")
    assert [text.strip() for text in texts] == ["a", "", "b"]
