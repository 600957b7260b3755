"""The defaults that follow from the kind of corpus: text, or token lists such as sessions."""

from typing import Any

from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.config.training import TrainingSettings
from sparknlp_embed.store.manifests import CorpusSummary, RowCounts


def is_text(text: TextSettings, rows: RowCounts) -> bool:
    """Whether the tokens are words that the tokenizer found."""
    return not text.pretokenized and not rows.are_sessions


def bounds_repeats(settings: TrainingSettings, text: TextSettings, rows: RowCounts) -> bool:
    """Whether training leaves out surplus copies. In token lists, repeats are the signal."""
    return is_text(text, rows) if settings.bound_repeats is None else settings.bound_repeats


def settings_for(settings: TrainingSettings, corpus: CorpusSummary) -> dict[str, Any]:
    """For `make_plan`: the settings, with the defaults for this kind of corpus."""
    return settings.model_dump() | {
        "sessions": corpus.rows.are_sessions,
        "bound_repeats": bounds_repeats(settings, corpus.text, corpus.rows),
    }
