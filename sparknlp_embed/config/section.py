"""What all sections of the settings share, and how a setting declares what it shapes.

Whether a result is up to date, what a checkpoint is named and what a candidate may change all
follow from these declarations, so no other code lists settings. A section's `shapes` holds for each
of its settings, unless that has a declaration of its own in `Annotated`.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict


class Shapes(Flag):
    """What changes when a setting does."""

    NO_RESULT = 0  # only how the work is run
    FILE_FORMAT = auto()  # how one input's bytes become rows; a new input does not inherit it
    COLUMNS = auto()  # which text and id a row has
    LABELS = auto()
    SELECTION = auto()  # which files are in the corpus
    WORDS = auto()  # how any text becomes words
    CORPUS = auto()  # what depends on all documents: duplicates, phrases and the vocabulary
    TABLE = auto()  # the feature table that the section is named for
    OBJECTIVE = auto()  # the vectors, so much that training cannot go on from other ones
    TRAINING = auto()  # the vectors, in any other way
    PARALLELISM = auto()  # the vectors, by how the work is shared; a checkpoint outlasts a change
    NEIGHBOURS = auto()  # a version's table of neighbours
    CLASSIFIER = auto()
    GATE = auto()

    READING = FILE_FORMAT | COLUMNS
    INPUT = READING | LABELS | SELECTION
    VECTORS = OBJECTIVE | TRAINING | PARALLELISM


@dataclass(frozen=True)
class When:
    """Declares what a setting shapes only if `condition` holds for the run's `Settings`."""

    condition: Callable[[Any], bool]
    shapes: Shapes


class Section(BaseModel):
    """A group of settings, such as `training`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        validate_default=True,
    )
    shapes: ClassVar[Shapes] = Shapes.NO_RESULT

    def check(self) -> None:
        """Refuse values that contradict each other. Run once remembered choices are filled in."""

    @classmethod
    def shapes_of(cls, key: str, settings: Any = None) -> Shapes:
        """What `key` shapes under these `Settings`; or without them, under any."""
        declared = [d for d in cls.model_fields[key].metadata if isinstance(d, Shapes | When)]
        shapes = Shapes.NO_RESULT if declared else cls.shapes
        for declaration in declared:
            if isinstance(declaration, Shapes):
                shapes |= declaration
            elif settings is None or declaration.condition(settings):
                shapes |= declaration.shapes
        return shapes

    def shaping(self, shapes: Shapes, settings: Any = None) -> dict[str, Any]:
        """The values that shape any of `shapes`, by key.

        Defaults are left out, so that what is stored stays up to date when a setting is added.
        """
        values, defaults = self.model_dump(mode="json"), type(self)().model_dump(mode="json")
        return {
            key: value
            for key, value in values.items()
            if self.shapes_of(key, settings) & shapes and not is_same(value, defaults[key])
        }


def is_same(first: Any, second: Any) -> bool:
    """Compares settings as JSON, in which one document (1) differs from all of them (1.0)."""
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def changed_settings(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """The names of the settings that have another value, or are in only one of the two."""
    return [name for name in before | now if not is_same(before.get(name), now.get(name))]
