"""What the store records of each version."""

from typing import Any, Literal

from sparknlp_embed.config.corpus import InputSettings
from sparknlp_embed.config.settings import Chosen
from sparknlp_embed.config.training import TrainingSettings
from sparknlp_embed.store.manifests import Artifact, CorpusSummary, Manifest, Record
from sparknlp_embed.store.provenance import Fingerprint


class Check(Record):
    """One of the gate's checks."""

    name: str
    passed: bool | None  # None if it could not be made
    value: float | None = None
    limit: float | None = None
    detail: str
    file: str | None = None  # the input that failed it, if one alone did


class Drift(Record):
    """How far vectors are from those of an earlier version."""

    version: int
    cosine: float | None  # None if the dimensions differ
    neighbour_overlap: float | None
    unknown_cosine: float | None = None  # of misspelled words, if both versions have subwords


class Repeated(Record):
    """A passage that new text holds many times."""

    text: str  # its start, as the tokenizer left it
    copies: int
    file: str


class Score(Record):
    """Of vectors on an evaluation file."""

    questions: int
    known: int  # those whose words all have a vector
    spelled: int = 0  # of those, the ones in which a vector came from spelling alone
    coverage: float
    score: float | None  # over the known: Spearman's correlation, or the share of right answers
    score_all: float | None  # an unknown pair has the cosine 0, and an unknown analogy is wrong


class Hits(Record):
    """How well a ranking's first ten predict held-out next items."""

    hit_rate: float
    ndcg: float


class Blend(Record):
    """What is added to the counts of the items near an item, to predict the next one."""

    next_weight: float = 0  # times the counts of the items directly after it
    model_weight: float = 50  # times the model's probabilities


class NextItems(Record):
    """How a version of sessions predicts the next item."""

    held_out: bool = False  # whether no version that this one went on from has seen those items
    blend: Blend = Blend()
    questions: int = 0
    scores: dict[str, Hits] = {}  # of the blend and of its baselines, if there were questions


class NeighbourTable(Record):
    """How a table of neighbours was made."""

    top: int
    ranking: Literal["cosine", "next_item"]
    tokens: int  # that have rows
    rows: int
    exact: bool
    recall: float  # of the exact table's rows; for an approximate one, on a sample


class Judged(Artifact):
    """A version of any model, with the gate's findings."""

    version: int
    checks: list[Check] = []

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.passed is False]


class VersionManifest(Judged):
    """A version of the vectors."""

    corpus: CorpusSummary
    training: TrainingSettings
    learning_rate: float | None = None
    losses: list[float] = []  # one for each epoch
    seconds: float
    buckets: int = 0  # the rows of its n-gram table, if it has one
    subword_seconds: float = 0  # of fitting and writing that; `seconds` is without them
    usage: dict[str, Any] = {}  # worker 0's peak memory, and its merges
    settings: Chosen | None = None  # those that users chose
    inputs: dict[str, InputSettings] = {}  # the way that each was read
    warm_start: int | None = None  # the version that training went on from
    held_out: bool = False  # whether passages of text were
    next_items: NextItems | None = None
    neighbours: NeighbourTable | None = None
    drift: Drift | None = None
    moved_most: dict[str, float] = {}  # these three have only the first few, for the report
    new_words: list[str] = []
    rejected: list[tuple[str, int, str]] = []
    set_aside: dict[str, str] = {}  # the first files that its night left out, each with the reason
    repeated: list[Repeated] = []
    scores: dict[str, Score] = {}
    imported: str | None = None  # the file, if the vectors were not trained here


class VersionInputs(Manifest):
    """`inputs.json`: the files of a version's corpus. Queries do without this long list."""

    files: dict[str, Fingerprint]
