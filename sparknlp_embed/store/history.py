"""`history.json`: all that changes about the versions of the vectors and of each classifier.

One write commits a change, and the pointers for other systems follow it. Nothing here reads or
writes a file, so the rules can be tested on plain values.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from sparknlp_embed.config.releases import RetentionSettings
from sparknlp_embed.store.manifests import Manifest, Record
from sparknlp_embed.store.provenance import Files, Fingerprint, MadeFrom

# A model is named VECTORS, or CLASSIFIER and then the classifier's name.
VECTORS, CLASSIFIER = "vectors", "classifier:"

# Takes the place of a quarantined file's reason.
ERASED_REASON = "its reason was deleted by an erasure, since it may have quoted the text"

State = Literal["published", "held_back", "rolled_back", "candidate"]


class Entry(BaseModel):
    """One version that is kept."""

    state: State
    made_from: MadeFrom
    settings: dict[str, Any] = {}  # all that shaped it or the gate's result
    imported: bool = False
    name: str | None = None
    pinned: bool = False
    replaced: int | None = None  # the version that was current when this one was published


class Quarantined(Record):
    """Content that runs leave out, as a rule whatever file it is in."""

    file: str  # where it was found
    fingerprint: Fingerprint
    reason: str
    version: int | None = None  # that it came with; None if it was set aside before training
    by_name: bool = False  # if the content is bad only for this file, as when it has been emptied
    is_readable: bool = True  # if not, each night tries it again, and other commands stop at it
    # The gate's settings, if it was set aside since the last version was published.
    judged_by: dict[str, Any] | None = None

    @property
    def key(self) -> tuple[str | None, Fingerprint]:
        return self.file if self.by_name else None, self.fingerprint


def covered(files: Files, entries: Iterable[Quarantined]) -> dict[str, Quarantined]:
    """Those of `files` that one of the `entries` stands for, each with it."""
    by_key = {entry.key: entry for entry in entries}
    found = ((n, by_key.get((None, file)) or by_key.get((n, file))) for n, file in files.items())
    return {name: entry for name, entry in found if entry}


def _apart_from(files: Files, entries: list[Quarantined]) -> list[Quarantined]:
    keys = {(name, file) for path, file in files.items() for name in (path, None)}
    return [entry for entry in entries if entry.key not in keys]


class ModelHistory(BaseModel):
    """The versions of one model, and the inputs that it leaves out."""

    current: int | None = None
    previous: int | None = None  # the version that was current before
    versions: dict[int, Entry] = {}
    quarantine: list[Quarantined] = []
    accepted: list[Quarantined] = []  # by a person, and so not judged again

    @property
    def held_back(self) -> int | None:
        """The newest version, candidates apart, if the gate held it back."""
        newest = max(self.in_state("published", "held_back", "rolled_back"), default=None)
        return newest if newest and self.versions[newest].state == "held_back" else None

    @property
    def trusted(self) -> list[int]:
        """The current version, and then the other published ones from the newest down."""
        return sorted(self.in_state("published"), key=lambda n: (n != self.current, -n))

    @property
    def baselines(self) -> list[int]:
        """The versions that were trained here, in the order in which new text is judged by them.

        The first is the current one, unless that was imported. One that was rolled back comes last.
        """
        numbers = [*self.trusted, *reversed(self.in_state("rolled_back"))]
        return [number for number in numbers if not self.versions[number].imported]

    @property
    def baseline(self) -> int | None:
        return next(iter(self.baselines), None)

    def in_state(self, *states: State) -> list[int]:
        return sorted(n for n, entry in self.versions.items() if entry.state in states)

    def add(self, number: int, entry: Entry) -> None:
        """List a version. It takes its name away from any other."""
        for other in self.versions.values():
            if other.name == entry.name:
                other.name = None
        self.versions[number] = entry

    def publish(self, number: int, files: Files) -> None:
        """Make a version current, and accept its `files`."""
        entry = self.versions[number]
        entry.state = "published"
        if number != self.current:
            entry.replaced = self.previous = self.current
            self.current = number
        self._serve(files)

    def roll_back(self, number: int, files: Files) -> None:
        """Make an earlier version current again, and distrust those that came after it."""
        for other in self.in_state("published"):
            if other == self.current or other > number:
                self.versions[other].state = "rolled_back"
        self.previous, self.current = self.current, number
        self._serve(files)

    def set_aside(self, files: Files, version: int, reason: str) -> None:
        """Put `files` in quarantine."""
        self.lift_quarantine(files)
        self.quarantine += [
            Quarantined(file=file, fingerprint=fingerprint, version=version, reason=reason)
            for file, fingerprint in files.items()
        ]

    def lift_quarantine(self, files: Files) -> None:
        """Take `files` out of quarantine."""
        self.quarantine = _apart_from(files, self.quarantine)

    def _serve(self, files: Files) -> None:
        """With a version of `files` current, what was set aside before is no longer news."""
        self.lift_quarantine(files)
        self.quarantine = [q.model_copy(update={"judged_by": None}) for q in self.quarantine]
        self.accepted = _apart_from(files, self.accepted)

    def erase(self, number: int) -> None:
        """Drop a version whatever keeps it, and all that refers to it."""
        del self.versions[number]
        self.current, self.previous = (
            None if n == number else n for n in (self.current, self.previous)
        )
        for entry in self.versions.values():
            if entry.replaced == number:
                entry.replaced = None

    def retire(self, settings: RetentionSettings) -> list[int]:
        """Drop old versions, and return their numbers.

        Each kind is counted apart, so that bad nights and experiments push out no good version.
        A bad night's version also goes once as many later ones have been published, or a few bad
        nights a year would double the store's size.
        """
        published, refused = self.in_state("published"), self.in_state("held_back", "rolled_back")
        old = published[: -settings.versions]
        old += [
            number
            for number in refused
            if number not in refused[-settings.versions :]
            or sum(later > number for later in published) >= settings.versions
        ]
        old += self.in_state("candidate")[: -settings.candidates]
        needed = self.current, self.previous, self.baseline
        retired = [n for n in old if n not in needed and not self.versions[n].pinned]
        for number in retired:
            del self.versions[number]
        return retired


class Event(Record):
    """What a person did to a model. Runs are recorded in their summaries."""

    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    command: str
    model: str
    version: int | None = None
    detail: str = ""


class History(Manifest):
    model_config = ConfigDict(frozen=False)

    models: dict[str, ModelHistory] = {}
    last_numbers: dict[str, int] = {}  # by the folder of versions; no number is given out twice
    events: list[Event] = []

    def of(self, model: str) -> ModelHistory:
        """A model's own history, which is empty if it has no version yet."""
        return self.models.setdefault(model, ModelHistory())

    @property
    def classifiers(self) -> dict[str, ModelHistory]:
        """Those that have a version, by name."""
        return {
            model.removeprefix(CLASSIFIER): history
            for model, history in self.models.items()
            if model != VECTORS and history.versions
        }
