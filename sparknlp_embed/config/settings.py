"""All settings together."""

from collections.abc import Callable
from typing import Any, Self

from pydantic import BaseModel

from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.config.corpus import InputSettings, TextSettings, VocabularySettings
from sparknlp_embed.config.features import CooccurrenceSettings, SequenceSettings, TfidfSettings
from sparknlp_embed.config.neighbours import NeighbourSettings
from sparknlp_embed.config.releases import GateSettings, NightlySettings, RetentionSettings
from sparknlp_embed.config.section import Shapes
from sparknlp_embed.config.training import TrainingSettings

Chosen = dict[str, dict[str, Any]]  # values that users gave, by section and key

# The defaults that differ for a corpus of token lists. docs/benchmarks.md has the reasons.
SESSION_DEFAULTS: Chosen = {
    "vocabulary": {"min_count": 1},
    "training": {"sample": 1e-3, "negatives": 15},
}


class Settings(BaseModel, frozen=True, extra="forbid"):
    """All settings. Those left out keep the value that the store remembers, or the default."""

    input: InputSettings = InputSettings()
    text: TextSettings = TextSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    tfidf: TfidfSettings = TfidfSettings()
    cooccurrence: CooccurrenceSettings = CooccurrenceSettings()
    sequences: SequenceSettings = SequenceSettings()
    training: TrainingSettings = TrainingSettings()
    neighbours: NeighbourSettings = NeighbourSettings()
    nightly: NightlySettings = NightlySettings()
    gate: GateSettings = GateSettings()
    retention: RetentionSettings = RetentionSettings()
    classifier: ClassifierSettings = ClassifierSettings()

    def check(self) -> None:
        """Refuse values that contradict each other."""
        for _, section in self:
            section.check()

    def shaping(self, shapes: Shapes, only: str | None = None) -> dict[str, Any]:
        """The values that shape any of `shapes`, by `section.key`; of all sections, or `only` one.

        As in `Section.shaping`, defaults are left out.
        """
        return {
            f"{name}.{key}": value
            for name, section in self
            if only in (None, name)
            for key, value in section.shaping(shapes, self).items()
        }

    def chosen(self) -> Chosen:
        """The values that were given explicitly, by section."""
        return self.model_dump(mode="json", exclude_unset=True)

    def remembered(self) -> Chosen:
        """`chosen`, for later runs. One run that is forced past the gate must not unguard them."""
        return self.model_dump(mode="json", exclude_unset=True, exclude={"gate": {"enabled"}})

    def over(self, earlier: Chosen) -> Self:
        """These settings, with `earlier` choices wherever these make none."""
        return self.model_validate(overlaid(earlier, self.chosen()))

    def for_corpus(self, of_sessions: bool) -> Self:
        """These settings, with the defaults for sessions if the corpus is of those."""
        return self.over(SESSION_DEFAULTS) if of_sessions else self

    def flat(self) -> dict[str, Any]:
        """Every value, by its `section.key` name."""
        sections = self.model_dump(mode="json")
        return {f"{s}.{key}": value for s in sections for key, value in sections[s].items()}


def shapes_of(name: str, settings: Settings | None = None) -> Shapes:
    """What the setting `section.key` shapes under these `settings`; or without them, under any."""
    section, key = name.split(".")
    return Settings.model_fields[section].default.shapes_of(key, settings)


def select(chosen: Chosen, wanted: Callable[[Shapes], object]) -> Chosen:
    """Those of the `chosen` values for which `wanted` is true of what they shape."""
    return {
        section: selected
        for section, values in chosen.items()
        if (selected := {k: v for k, v in values.items() if wanted(shapes_of(f"{section}.{k}"))})
    }


def overlaid(earlier: Chosen, later: Chosen) -> Chosen:
    """The `later` choices, with the `earlier` ones wherever those make none."""
    return {name: earlier.get(name, {}) | later.get(name, {}) for name in earlier | later}
