"""All settings together."""

from typing import Any, Self

from sparknlp_embed.config.classifier import ClassifierSettings
from sparknlp_embed.config.corpus import InputSettings, TextSettings, VocabularySettings
from sparknlp_embed.config.features import CooccurrenceSettings, SequenceSettings, TfidfSettings
from sparknlp_embed.config.releases import GateSettings, NightlySettings, RetentionSettings
from sparknlp_embed.config.section import Section
from sparknlp_embed.config.training import TrainingSettings


class Settings(Section):
    """All settings. Those left out keep the value that the store remembers, or the default."""

    input: InputSettings = InputSettings()
    text: TextSettings = TextSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    tfidf: TfidfSettings = TfidfSettings()
    cooccurrence: CooccurrenceSettings = CooccurrenceSettings()
    sequences: SequenceSettings = SequenceSettings()
    training: TrainingSettings = TrainingSettings()
    nightly: NightlySettings = NightlySettings()
    gate: GateSettings = GateSettings()
    retention: RetentionSettings = RetentionSettings()
    classifier: ClassifierSettings = ClassifierSettings()

    def check(self) -> None:
        for _, section in self:
            section.check()

    @property
    def counting(self) -> dict[str, Any] | None:
        """The settings of the `cooccurrence` table, if training reads it."""
        return self.cooccurrence.shaping() if self.training.reads_cells else None

    def chosen(self) -> dict[str, dict[str, Any]]:
        """The values that were given explicitly, by section."""
        return self.model_dump(mode="json", exclude_unset=True)

    def over(self, earlier: dict[str, dict[str, Any]]) -> Self:
        """These settings, with `earlier` choices wherever these make none."""
        chosen = self.chosen()
        return self.model_validate(
            {name: earlier.get(name, {}) | chosen.get(name, {}) for name in earlier | chosen}
        )

    def flat(self) -> dict[str, Any]:
        """Every value, by its `section.key` name."""
        sections = self.model_dump(mode="json")
        return {f"{s}.{key}": value for s in sections for key, value in sections[s].items()}
