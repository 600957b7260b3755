"""The settings that decide when a version is made, published and deleted."""

from pydantic import Field

from sparknlp_embed.config.section import Section, Shapes
from sparknlp_embed.config.values import Files


class NightlySettings(Section):
    """How `nightly` takes in a night's text."""

    replay: float = Field(default=1, ge=0, le=1000)
    """Old tokens that are trained on again, for each new one."""
    settle_seconds: float = Field(default=5, ge=0, le=3600)
    """A file is taken in once it has not changed for this long. The run waits for that."""
    features: bool = False
    """Rebuild the feature tables too, after a night that was not held back."""


class GateSettings(Section):
    """What a new version must meet, beside the current one, to be published."""

    shapes = Shapes.GATE

    enabled: bool = True
    """Set aside a file, or hold back a version, that fails a check. If off, only non-finite values
    hold one back. Never remembered."""
    max_loss_increase: float = Field(default=0.1, ge=0)
    """The share by which the loss on held-out text may rise."""
    max_hit_rate_drop: float = Field(default=0.1, ge=0, le=1)
    """For token lists, the share by which the hit rate on held-out next items may fall."""
    min_new_text_fit: float = Field(default=0.35, le=1)
    """How well a new file's text, or its labels, must be predicted: an ordinary file has about 1,
    and words or labels in random order 0."""
    max_repeated_share: float = Field(default=0.5, ge=0, le=1)
    """The share of a new file that may be surplus copies of passages, beyond what is usual in the
    corpus."""
    min_cosine: float = Field(default=0.7, ge=-1, le=1)
    """The least mean cosine of the commonest words with their current vectors, after a warm
    start."""
    min_cosine_from_scratch: float = Field(default=0.4, ge=-1, le=1)
    """The same, after training from scratch."""
    min_corpus_share: float = Field(default=0.5, ge=0, le=1)
    """The least share of the current version's documents and tokens that the corpus must have, and
    of its own tokens that a changed file must."""
    evaluation_files: Files = ()
    """Word similarity and analogy files, on which both versions are scored."""
    max_score_drop: float = Field(default=0.05, ge=0, le=2)
    """How far the score on any of those files, or a classifier's mean F1, may fall."""


class RetentionSettings(Section):
    """How much history a store keeps. Current, just-replaced and pinned versions always stay."""

    versions: int = Field(default=7, ge=1)
    """The published versions to keep, and the most held-back or rolled-back ones."""
    candidates: int = Field(default=20, ge=1)
    """The candidates of `train --name` to keep."""
    runs: int = Field(default=400, ge=1)
    """The run summaries to keep."""
