"""From labels as users wrote them to classes."""

import re
import shlex
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from sparknlp_embed.classifiers.answers import label_matrix
from sparknlp_embed.config.corpus import WHOLE_LABELS, TextSettings
from sparknlp_embed.config.settings import Settings
from sparknlp_embed.errors import InputError
from sparknlp_embed.text.masks import masked_quote

MOST_CLASSES = 2000

_QUOTED = 5  # labels in one message

_SEPARATORS = ("|", ";", ",")
_WEAK_SEPARATORS = ("/", "+", " ")  # which one label often holds
_WHOLE = re.compile(r"(-?\d+)[.,]0+")


def plain_label(label: str) -> str:
    """`label` without differences of case, spacing or a spreadsheet's `1.0` for `1`."""
    whole = _WHOLE.fullmatch(label)
    return whole[1] if whole else " ".join(unicodedata.normalize("NFC", label).casefold().split())


def name_classes(counts: Mapping[str, int], settings: Settings) -> dict[str, str]:
    """Map each label to its class. `counts` has each label's rows."""
    column, similar = settings.input.label_column, settings.classifier.similar_labels
    if not counts:
        raise InputError(f'no row has a label in the column "{column}".')
    check_are_single(list(counts), (), settings)
    spellings = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        spellings[label if similar == "keep" else plain_label(label)].append(label)
    if len(spellings) > MOST_CLASSES:
        raise InputError(
            f'the column "{column}" has {len(spellings):,} different labels, such as '
            f"{quoted(list(counts), settings.text)}, and the limit is {MOST_CLASSES:,} classes.\n"
            "If it is the wrong one, choose another with --set input.label_column=NAME"
        )
    ambiguous = [labels for labels in spellings.values() if len(labels) > 1]
    if ambiguous and similar == "refuse":
        raise InputError(
            f"the labels {quoted(ambiguous[0], settings.text)} may or may not be one class.\n"
            "Mend them, or use --set classifier.similar_labels=merge or "
            "classifier.similar_labels=keep"
        )
    if len(spellings) == 1 and not settings.classifier.multilabel:
        raise InputError(
            f"all {sum(counts.values()):,} labelled rows have the label "
            f"{quoted(list(counts), settings.text)}. A classifier needs two classes or more.\n"
            "If an empty list means that a row lacks it, use --set classifier.multilabel=true"
        )
    return {label: labels[0] for labels in spellings.values() for label in labels}


def check_are_single(labels: Sequence[str], classes: Sequence[str], settings: Settings) -> None:
    """Refuse a label that seems to be several, since its pieces are also found without it."""
    if settings.input.label_separator or settings.classifier.multilabel is False:
        return
    known = {plain_label(label) for label in (*labels, *classes)}
    for separator in _SEPARATORS + _WEAK_SEPARATORS:
        split = {
            label: {plain_label(piece) for piece in label.split(separator)} - {""}
            for label in labels
            if separator in label
        }
        uses = Counter(piece for pieces in split.values() for piece in pieces)
        for label, pieces in split.items():
            is_shared = bool(pieces & known) or all(uses[piece] > 1 for piece in pieces)
            if len(pieces) > 1 and (is_shared if separator in _SEPARATORS else pieces <= known):
                raise InputError(
                    f"the label {quoted([label], settings.text)} may be several labels.\n"
                    f"If it is, use --set {shlex.quote(f'input.label_separator={separator}')}; "
                    f"if it is one label, --set input.label_separator={WHOLE_LABELS}"
                )


def label_targets(lists: pa.Array, number_of: Callable[[str], int], width: int) -> csr_matrix:
    """(rows, width), from each row's list of labels as they were written."""
    encoded = lists.flatten().dictionary_encode()
    used, numbers = pc.unique(encoded.indices), np.zeros(len(encoded.dictionary), np.int32)
    numbers[used] = [number_of(label) for label in encoded.dictionary.take(used).to_pylist()]
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    targets = label_matrix(numbers.take(encoded.indices.to_numpy()), lengths, width)
    targets.sum_duplicates()
    return targets.sign()


def matched_labels(found: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """Map each label to the one class that has its plain form, or else to itself."""
    spellings = defaultdict(list)
    for name in classes:
        spellings[plain_label(name)].append(name)
    meant = {plain: names[0] for plain, names in spellings.items() if len(names) == 1}
    return {label: meant.get(plain_label(label), label) for label in found}


def quoted(labels: Sequence[str], masks: TextSettings) -> str:
    """The first few `labels`, masked, shortened and in quotes: the column may be a wrong one."""
    shown = ", ".join(f'"{masked_quote(label, masks)[:60]}"' for label in labels[:_QUOTED])
    return shown + ", ..." * (len(labels) > _QUOTED)
