"""Finding out whether a newer release makes other words of a classifier's rows."""

import pyarrow as pa
import pyarrow.compute as pc

from sparknlp_embed.classifiers.examples import Examples, Part
from sparknlp_embed.config.corpus import TextSettings
from sparknlp_embed.runtime.tasks import Tasks
from sparknlp_embed.store.manifests import RowCounts
from sparknlp_embed.store.parts import read_dictionary
from sparknlp_embed.text.morphology import folds_late
from sparknlp_embed.text.words import kept_words


def may_have_other_words(
    tasks: Tasks, examples: Examples, before: RowCounts, settings: TextSettings
) -> bool:
    """A classifier keeps no rows to compare with, but only their counts.

    Most new rules add, join or part words, which those show. The others respell a word: they are
    those for letter case and accents, and for words such as `c++`.
    """
    if (examples.rows.documents, examples.rows.tokens) != (before.documents, before.tokens):
        return True
    if folds_late(settings) or settings.strip_accents:
        return True
    kept = pa.array(kept_words(settings))

    def has_kept_word(part: Part) -> bool:
        return bool(pc.is_in(pc.utf8_lower(read_dictionary(*part.place)), kept).true_count)

    return any(tasks.map(has_kept_word, examples.parts))
