import pytest

from sparknlp_embed.errors import InputError
from sparknlp_embed.store import location
from sparknlp_embed.store.location import Location


def test_hadoops_schemes_are_the_same_place():
    assert {Location.parse(f"{s}://b/k/") for s in ("s3", "s3a", "s3n")} == {Location("s3://b/k")}


def test_credentials_in_a_uri_are_refused_unsaid():
    with pytest.raises(InputError, match="AWS_SECRET_ACCESS_KEY") as error:
        Location.parse("s3a://key:hun/ter2@bucket/store")
    assert "ter2" not in str(error.value)


@pytest.mark.parametrize("largest", [10**9, 3])
def test_a_file_of_any_size_moves(s3_bucket, monkeypatch, largest):
    monkeypatch.setattr(location, "LARGEST_SERVER_COPY", largest)
    source, target = (Location(f"{s3_bucket}/moves/{largest}/{name}/file") for name in "ab")
    source.write_text("content")
    source.move_to(target)
    assert (source.exists(), target.read_bytes()) == (False, b"content")


def test_a_write_that_fails_halfway_leaves_the_old_content(s3_bucket):
    def blocks():
        yield b"new"
        raise OSError("stopped")

    file = Location(f"{s3_bucket}/halfway/file")
    file.write_text("old")
    with pytest.raises(OSError, match="stopped"):
        file.write_blocks(blocks())
    assert (file.parent.children(), file.read_bytes()) == ([file], b"old")


def test_a_file_that_is_replaced_while_it_is_read_comes_whole(s3_bucket, monkeypatch):
    file, opened = Location(f"{s3_bucket}/replaced"), Location.open
    file.write_text("old")

    def open_and_replace(self):
        stream = opened(self)
        monkeypatch.undo()
        file.write_text("a longer one")
        return stream

    monkeypatch.setattr(Location, "open", open_and_replace)
    assert file.read_bytes() == b"a longer one"
