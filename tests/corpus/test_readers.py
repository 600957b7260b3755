import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparknlp_embed import Tokenizer
from sparknlp_embed.corpus.preflight import check_readable
from sparknlp_embed.corpus.readers import lines
from sparknlp_embed.corpus.readers.files import read_blocks
from sparknlp_embed.errors import InputError
from tests.corpora import input_files, read_file, write_lines

cells = st.text('ab é,;|\t"\n\r', max_size=12).filter(str.strip)


def save(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def words(documents):
    texts = [document.get("tokens") or document["text"] for document in documents]
    return [" ".join(tokens) for tokens in Tokenizer().encode(texts).to_lists()]


def parquet_bytes(**columns):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue()


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b"one two\nnull\n"),
        ("a.txt", b"\xef\xbb\xbfone two\r\n\r\n  \r\nnull"),
        ("a.txt", b"one two\rnull\r"),
        ("a.csv", b"id,text\n1,one two\n2,null\n"),
        ("a.csv", b'\xef\xbb\xbfid; Text \r\n1;one, two\r\n;\r\n\r\n2;"null"\r\n'),
        ("a.csv", b"Reviews, 2024\n\nid\ttext\n1\tone two\n2\tnull\n"),
        ("a.csv", b"Text,,\n,,\nid,text,label\n1,one two,x\n2,null,text\n"),
        ("a.csv", b"sep=;\nid;TEXT;\n1;one two;\nid;TEXT;\n2;null;\n"),
        ("a.csv", b'id, text\n1, "one, two"\n2, null\n'),
        ("a.csv", b"text\none, two\nnull\n"),
        ("a.tsv", b'text\tid\n"one two\t1\nnull\t2\n'),
        ("a.tsv", b'text\tid\n"one" two\t1\n"null"\t2\n'),
        ("a.jsonl", b'{"text": "one two"}\n\n{"Text": "null", "score": NaN}'),
        ("a.tsv", b'id\ttext\n1\t"one two\n2\tnull"\n'),
        ("a.csv", b"Reviews,March\nid,text\n1,one two\n2,null\n"),
        ("a.jsonl", b'{"text": "one two \\ud83d"}\n{"text": "\\ud834\\udd1e null"}'),
        ("a.jsonl", b'{"text": ["one", "two"]}\r\n{"text": "null"}\r\n'),
        ("a.parquet", parquet_bytes(TEXT=["one two", "null"])),
        ("a.parquet", parquet_bytes(text=pa.array(["one two", "null"]).dictionary_encode())),
        ("a.parquet", parquet_bytes(text=[["one", "two"], ["null"]])),
        ("000000_0", parquet_bytes(text=["one two", "null"])),
        ("wiki_00", b'{"url": "x", "text": "\\u006fne two"}\n{"text": "null"}\n'),
        ("a.log", b'\xef\xbb\xbf{"text": "one two"}\n\n{"text": "null"}\n'),
        ("a.txt", b"id\tText\n1\tone two\n2\tnull\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_of_saving_gives_the_same_documents(tmp_path, name, content, compressed):
    if compressed:
        name, content = f"{name}.gz", gzip.compress(content)
    documents, rejected = read_file(save(tmp_path, name, content))
    assert (words(documents), rejected) == (["one two", "null"], [])


@pytest.mark.parametrize(
    ("suffix", "codec"), [("gz", "gzip"), ("bz2", "bz2"), ("zst", "zstd"), ("lz4", "lz4")]
)
def test_joined_archives_are_read_whole_and_cut_ones_refused(tmp_path, suffix, codec):
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, codec) as stream:
        stream.write(b"word\n" * 1000)
    member = sink.getvalue().to_pybytes()
    assert len(read_file(save(tmp_path, f"a.txt.{suffix}", member * 2))[0]) == 2000
    with pytest.raises(InputError, match=rf"cannot read .*a\.txt\.{suffix}"):
        read_file(save(tmp_path, f"a.txt.{suffix}", member + member[:-6]))


def test_a_file_can_be_one_document(tmp_path):
    path = save(tmp_path, "a.html", "<p>one</p>\n\n<a\nhref='x'>two</a>\n")
    assert words(read_file(path, block_size=4)[0]) == ["one two"]
    path = save(tmp_path, "a.txt", "one\ntwo\n")
    assert words(read_file(path, block_size=4, file_is_document=True)[0]) == ["one two"]


def test_integer_ids_survive_pandas_making_them_floats(tmp_path):
    path = save(tmp_path, "a.parquet", parquet_bytes(id=[1.0, None], text=["a", "b"]))
    assert [row["document_id"] for row in read_file(path, id_column="id")[0]] == ["1", f"{path}:2"]


def test_a_quoted_cell_may_hold_quotes_and_line_breaks(tmp_path):
    path = save(tmp_path, "a.csv", 'text,id\n"She said ""no"",\nthen left",1\nnext,2\n')
    documents, _ = read_file(path)
    assert words(documents) == ["she said no then left", "next"]
    assert [document["document_id"] for document in documents] == [f"{path}:2", f"{path}:4"]


@given(st.lists(cells, min_size=1, max_size=8), st.sampled_from(",;\t|"), st.integers(1, 40))
def test_csv_reads_back_what_the_csv_module_wrote(tmp_path, texts, separator, block_size):
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
    path = save(tmp_path, "a.csv", content.getvalue())
    documents, rejected = read_file(path, block_size, id_column="id", quoting="double")
    found = [(row["document_id"], row["text"].lstrip(" ")) for row in documents]
    assert (found, rejected) == ([(str(n), text.lstrip(" ")) for n, text in enumerate(texts)], [])


@given(st.lists(st.text().filter(lambda t: "\0" not in t)), st.booleans(), st.integers(1, 40))
def test_json_lines_read_back_what_the_json_module_wrote(tmp_path, texts, escaped, block_size):
    written = [json.dumps({"text": text}, ensure_ascii=escaped) for text in texts]
    documents, _ = read_file(write_lines(tmp_path / "a.jsonl", written), block_size)
    assert [(row["row"], row["text"]) for row in documents] == list(enumerate(texts, 1))


@given(st.integers(0, 50), st.integers(1, 30), st.integers(1, 5), st.sampled_from(["\n", "\r\n"]))
def test_tasks_that_share_a_file_read_each_line_once(tmp_path, count, block_size, shares, ending):
    content = "".join(f"line{number}{ending}" for number in range(1, count + 1))
    (file,) = input_files(save(tmp_path, "a.txt.gz", gzip.compress(content.encode())))
    found = [
        (row["row"], row["text"].strip())
        for share in range(shares)
        for block in read_blocks(file, block_size, share, shares)
        for row in block.documents.to_pylist()
    ]
    assert sorted(found) == [(number, f"line{number}") for number in range(1, count + 1)]


@pytest.mark.parametrize(
    ("content", "settings", "text"),
    [
        ('id,text\n1,"say \\"a, b\\""\n', {"quoting": "backslash"}, 'say "a, b"'),
        ('id,text\n1,"open\n', {"quoting": "none"}, '"open'),
        ("type,body\ntext,note\nmine,x\n", {"header_line": 2}, "mine"),
    ],
)
def test_settings_settle_what_a_file_leaves_open(tmp_path, content, settings, text):
    documents, rejected = read_file(save(tmp_path, "a.csv", content), **settings)
    assert ([document["text"] for document in documents], rejected) == ([text], [])


def test_columns_are_joined_and_ids_stay_text(tmp_path):
    path = save(tmp_path, "a.csv", "key,title,body\n007,One,Two\n,,Three\n")
    documents, _ = read_file(path, text_column=["title", "body"], id_column="key")
    assert words(documents) == ["one two", "three"]
    assert [document["document_id"] for document in documents] == ["007", f"{path}:3"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", b"first\ncaf\xe9\nlast\n", "not in the input encoding"),
        ("a.txt", b"first\nu\0t\0f\0\nlast\n", "NUL bytes"),
        ("a.jsonl", b'{"text":"first"}\n{"text":"cut\n{"text":"last"}\n', "not a JSON object"),
        ("a.jsonl", b'{"text":"first"}\n{"text":"\xe9"}\n{"text":"last"}\n', "input encoding"),
        ("a.jsonl", b'{"text":"first"}\n{"body":"x"}\n{"text":"last"}\n', "no text field"),
        ("a.jsonl", b'{"text":"first"}\n{"text":{"a":1}}\n{"text":"last"}\n', "where text should"),
        ("a.csv", b"id,text\n1,one,two\n2,first\n3,last\n", "more cells"),
        ("a.csv", b"id,text\n1\n2,first\n3,last\n", "fewer cells"),
        ("a.csv", b'id,text\n1,"never closed\n2,first\n3,"last"\n', "quote"),
        ("a.parquet", parquet_bytes(text=[b"first", b"\xe9", b"last"]), "input encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_rejected_with_its_reason_and_spoils_no_other(tmp_path, name, content, reason):
    documents, [(row, found)] = read_file(save(tmp_path, name, content))
    assert (words(documents), row) == (["first", "last"], 2)
    assert reason in found


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, name, encoding):
    path = save(tmp_path, name, "text\ncafé\n".encode(encoding))
    with pytest.raises(InputError, match=r"input\.encoding="):
        check_readable(input_files(path))
    assert words(read_file(path, encoding=encoding)[0])[-1] == "café"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"id,review\n1,x\n", 'no column "text". Its columns are: id, review'),
        ("a.csv", b"Title\nid;review\n1;x\n2;y\n", "input.text_column=review"),
        ("a.csv", b"id,type,body\n1,image,a\n2,text,b\n3,link,c\n", "columns are: id, type, body"),
        ("a.csv", b"type,body\ntext,a\nlink,b\n", "(?s)columns are: type, body.*header_line=2"),
        ("a.csv", b'id,text\n1,"a\n2,b\n3,c\n4,d\n5,e"\n', "input.quoting=none"),
        ("a.csv", b"text,text\na,b\n", '2 columns "text"'),
        ("a.jsonl", b'{"id": 1, "body": "x"}\n', "Its columns are: id, body"),
        ("a.json", b'[\n{"text": "x"}\n]', "not JSON Lines"),
        ("a.parquet", parquet_bytes(body=["x"]), "Its columns are: body"),
        ("a.parquet", parquet_bytes(text=[{"a": 1}]), "not text"),
        ("a.parquet", b"not parquet", "cannot read"),
        ("a.txt.gz", gzip.compress(b"word\n" * 1000)[:-12], "cannot read"),
        ("a.txt.gz", b"not compressed", "cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_file(save(tmp_path, name, content))
    assert name in str(error.value)


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_ROW_CHARACTERS", 100)
    monkeypatch.setattr(lines, "LONG_TEXT", 20)
    with pytest.raises(InputError, match="line of over 100 characters"):
        read_file(write_lines(tmp_path / "a.txt", ["word " * 100]), block_size=10)
