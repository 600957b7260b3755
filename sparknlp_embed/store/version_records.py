"""What the store records of each version, and of their history."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from sparknlp_embed.config.training import TrainingSettings
from sparknlp_embed.store.manifests import CorpusSummary, Fingerprint, Manifest, Record


class Check(Record):
    """One of the gate's checks."""

    name: str
    passed: bool | None  # None if it could not be made
    value: float | None = None
    limit: float | None = None
    detail: str


class Drift(Record):
    """How far vectors are from those of an earlier version."""

    version: int
    cosine: float | None  # None if the dimensions differ
    neighbour_overlap: float | None


class Score(Record):
    """Of vectors on an evaluation file."""

    questions: int
    known: int  # those whose words all have a vector
    coverage: float
    score: float | None  # over the known: Spearman's correlation, or the share of right answers
    score_all: float | None  # an unknown pair has the cosine 0, and an unknown analogy is wrong


class VersionManifest(Manifest):
    version: int
    corpus: CorpusSummary
    training: TrainingSettings
    cooccurrence: dict[str, Any] | None = None  # its settings, if training read that table
    learning_rate: float | None = None
    losses: list[float] = []  # one for each epoch
    seconds: float
    usage: dict[str, Any] = {}  # worker 0's peak memory, and its merges
    settings: dict[str, dict[str, Any]] | None = None  # those that users chose
    initial_vectors: str | None = None  # the state of that file
    warm_start: int | None = None  # the version that training went on from
    held_out: bool = False
    checks: list[Check] = []
    drift: Drift | None = None
    moved_most: dict[str, float] = {}  # these three have only the first few, for the report
    new_words: list[str] = []
    rejected: list[tuple[str, int, str]] = []
    scores: dict[str, Score] = {}
    imported: str | None = None  # the file, if the vectors were not trained here

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.passed is False]


class VersionInputs(Manifest):
    """`inputs.json`: the files of a version's corpus. Queries do without this long list."""

    files: dict[str, Fingerprint]


State = Literal["published", "held_back", "rolled_back", "candidate"]


class Entry(BaseModel):
    state: State
    name: str | None = None
    pinned: bool = False
    replaced: int | None = None  # the version that was current when this one was published


class Quarantined(Record):
    version: int
    fingerprint: Fingerprint


class History(Manifest):
    """`history.json`: all that changes about versions. `current.json` follows it."""

    model_config = ConfigDict(frozen=False)

    current: int | None = None
    previous: int | None = None  # the version that was current before
    last_number: int = 0  # no number is given out twice
    versions: dict[int, Entry] = {}
    quarantine: dict[str, Quarantined] = {}

    def quarantined(self, path: str, fingerprint: Fingerprint) -> bool:
        return path in self.quarantine and self.quarantine[path].fingerprint == fingerprint
