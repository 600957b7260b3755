"""The lines of a small text file that a user made: words, questions or word lists."""

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.packed import UNPACKING_ERRORS, compression_of, unpacked

_MOST_BYTES = 200_000_000


def read_lines(file: Location) -> list[str]:
    """The file's lines. Only CR and LF end one, since Unicode's other separators occur in words."""
    if not file.is_file():
        raise InputError(f"{file} {'is not a file' if file.exists() else 'does not exist'}.")
    if file.info().size > _MOST_BYTES:
        raise InputError(f"{file} is over {_MOST_BYTES:,} bytes, too large for a list of words.")
    try:
        with file.open() as source, unpacked(source, compression_of(file.name)) as stream:
            return [line.decode("utf-8-sig") for line in stream.read().splitlines()]
    except (UnicodeError, ValueError, *UNPACKING_ERRORS) as error:
        raise InputError(f"cannot read {file} as UTF-8 text: {error}") from None
