"""What an artifact was made from. It is up to date if a run would make it from the same."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel

from sparknlp_embed.config.section import Shapes, changed_settings
from sparknlp_embed.config.settings import shapes_of
from sparknlp_embed.store.checksums import digest_of
from sparknlp_embed.text.tokenizer import Tokenizer


class Fingerprint(BaseModel, frozen=True):
    """An input's content, and the settings that it is read with. Names and times play no part."""

    size: int  # bytes; or for a table or DataFrame, rows
    checksum: str
    reading: dict[str, Any]

    def __hash__(self) -> int:
        return hash(self.checksum)


Files = Mapping[str, Fingerprint]  # by the name of each file, table or DataFrame


def files_beyond(files: Files, earlier: Files) -> dict[str, Fingerprint]:
    """Those of `files` whose content no `earlier` file has, under any name."""
    known = set(earlier.values())
    return {name: fingerprint for name, fingerprint in files.items() if fingerprint not in known}


class MadeFrom(BaseModel, frozen=True):
    """All that an artifact follows from. For imported vectors, that is at most some settings."""

    inputs: str = ""  # a digest of their names and fingerprints
    tokenizer: str = ""  # a digest
    settings: dict[str, Any] = {}  # as `Settings.shaping` gives them
    vectors: str | None = None  # which pretrained vectors it used

    @classmethod
    def of(cls, files: Files, tokenizer: Tokenizer, settings: dict[str, Any]) -> Self:
        inputs = {name: (file.checksum, file.reading) for name, file in files.items()}
        text = tokenizer.settings.shaping(Shapes.WORDS | Shapes.CORPUS)
        words = [text, tokenizer.revision, tokenizer.stop_list, tokenizer.phrase_list.to_pylist()]
        return cls(inputs=digest_of(inputs), tokenizer=digest_of(words), settings=settings)

    def adding(self, settings: dict[str, Any], vectors: str | None = None) -> Self:
        """That of an artifact which is derived from this one, with further settings."""
        return self.model_copy(update={"settings": self.settings | settings, "vectors": vectors})

    def differences(self, other: MadeFrom, shapes: Shapes = ~Shapes.NO_RESULT) -> list[str]:
        """In words, what differs apart from the inputs, of all that shapes any of `shapes`."""
        if self.tokenizer != other.tokenizer:
            return ["the tokenizer"]
        changed = changed_settings(self.settings, other.settings)
        names = [name for name in changed if shapes_of(name) & shapes]
        if self.vectors != other.vectors and shapes & (Shapes.TRAINING | Shapes.CLASSIFIER):
            names.append("the pretrained vectors")
        return names

    def matches(self, other: MadeFrom, shapes: Shapes = ~Shapes.NO_RESULT) -> bool:
        """Whether the inputs are the same, and there are no `differences`."""
        return self.inputs == other.inputs and not self.differences(other, shapes)
