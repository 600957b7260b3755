import os

import pytest

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.corpus.listing import list_files
from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location
from tests.corpora import input_files, write_lines


@pytest.fixture
def folder(tmp_path):
    for name in ("a.txt", "b [1].txt", "d=1/c.CSV.GZ", "d=2/x/wiki_00", "_SUCCESS", ".git/e.txt"):
        write_lines(tmp_path / name, ["word"])
    return tmp_path


def names(files):
    return [file.location.name for file in files]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("", ["a.txt", "b [1].txt", "c.CSV.GZ", "wiki_00"]),
        ("*.txt", ["a.txt", "b [1].txt"]),
        ("b [1].txt", ["b [1].txt"]),
        ("d=*", ["c.CSV.GZ", "wiki_00"]),
        ("**/wiki_*", ["wiki_00"]),
        ("**/*.txt", ["a.txt", "b [1].txt"]),
        ("_SUCCESS", ["_SUCCESS"]),
    ],
)
def test_folders_and_globs(folder, path, expected):
    assert names(input_files(folder / path)) == expected


def test_names_give_format_and_compression(folder):
    kinds = [(file.format, file.compression) for file in input_files(folder / "d=*")]
    assert kinds == [("csv", "gzip"), ("text", None)]


def test_a_file_named_twice_is_read_once(folder):
    (folder / "link.txt").symlink_to(folder / "a.txt")
    inputs = dict.fromkeys([str(folder), str(folder / "a.txt")], InputSettings())
    assert len(list_files(inputs, Location("/no/store"))) == 4


def test_a_store_inside_the_input_is_not_input(folder):
    files = list_files({str(folder): InputSettings()}, Location(str(folder / "d=2")))
    assert "wiki_00" not in names(files)


@pytest.mark.parametrize(
    ("path", "message"),
    [("nope", "does not exist"), ("*.tsv", "matches no file"), ("empty", "holds 0 files")],
)
def test_an_input_with_no_files_is_an_error(folder, path, message):
    (folder / "empty").mkdir()
    with pytest.raises(InputError, match=message):
        input_files(folder / path)


def test_an_unknown_format_is_never_guessed(folder):
    write_lines(folder / "page.xml", ["<a>word</a>"])
    with pytest.raises(InputError, match=r"format of .*page\.xml"):
        input_files(folder)
    assert "page.xml" in names(input_files(folder, format="text"))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda folder: (folder / "x.txt").symlink_to(folder / "unmounted"), "is a link to"),
        (lambda folder: os.mkfifo(folder / "x.txt"), "is a pipe"),
        (lambda folder: (folder / os.fsdecode(b"caf\xe9.txt")).touch(), "is not UTF-8"),
    ],
)
def test_an_entry_that_cannot_be_read_is_never_passed_over(folder, make, message):
    make(folder)
    with pytest.raises(InputError, match=message):
        input_files(folder)


@pytest.mark.parametrize("path", ["", "d=1", "d=*/*.GZ"])
@pytest.mark.parametrize(
    ("marker", "kind"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_delta_or_iceberg_folder_points_to_the_catalog(folder, path, marker, kind):
    write_lines(folder / marker, ["{}"])
    with pytest.raises(InputError, match=f"(?s){kind} table.*--input table:"):
        input_files(folder / path)
