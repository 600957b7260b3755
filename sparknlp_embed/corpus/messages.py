"""What the prepare stage tells users about their corpus."""

import logging

from sparknlp_embed.corpus.changes import Changes
from sparknlp_embed.errors import InputError
from sparknlp_embed.runtime.run import Run
from sparknlp_embed.store.manifests import CorpusManifest, CorpusSummary
from sparknlp_embed.text.long_texts import LONGEST_TOKEN

log = logging.getLogger(__name__)

LISTED_FILES = 100  # of each kind, in the run's summary


def report_changes(run: Run, listing: dict[str, list[str]]) -> None:
    """Put the files of `Changes.listing` into the run's summary."""
    run.summary.files = {kind: len(names) for kind, names in listing.items()}
    for kind in "quarantined", "postponed", "outside_window":
        setattr(run.summary, kind, listing.get(kind, [])[:LISTED_FILES])
    if names := listing["quarantined"]:
        log.warning(f"{len(names):,} file(s) are in quarantine and left out, first {names[0]}")
    if names := listing.get("outside_window", []):
        log.info(f"{len(names):,} file(s) are older than input.window_days, first {names[0]}")


def report_copies(run: Run, changes: Changes) -> None:
    """Name each file that is read and has the same content as another. Both are counted."""
    kept = changes.kept.items()
    originals = {record.fingerprint: name for name, record in kept if record.rows.tokens}
    pairs = (
        (s.name, originals.setdefault(s.fingerprint, s.name)) for s in changes.to_read if s.size
    )
    if copies := [(name, original) for name, original in pairs if name != original]:
        run.summary.copies = dict(copies[:LISTED_FILES])
        log.warning(f"{len(copies):,} file(s) repeat another, first {' = '.join(copies[0])}")


def check_vocabulary(summary: CorpusSummary, fewest_words: int) -> None:
    """Refuse a corpus that is empty, or whose vocabulary has fewer words than the run needs."""
    rows, settings = summary.rows, summary.vocabulary
    if not rows.tokens:
        raise InputError(f"the corpus is empty: {rows.documents:,} documents and 0 words.")
    if fewest_words and not summary.vocabulary_size:
        raise InputError(
            f"no word reaches vocabulary.min_count={settings.min_count}: in {rows.documents:,} "
            f"documents and {rows.tokens:,} tokens, the commonest of {summary.distinct_words:,} "
            f"words has count {summary.highest_count}.\n"
            "Add text, or use --set vocabulary.min_count=1"
        )
    if summary.vocabulary_size < fewest_words:
        raise InputError(
            f"the vocabulary has 1 word with vocabulary.min_count={settings.min_count} and "
            f"vocabulary.max_size={settings.max_size}, and training needs 2.\n"
            "Change them, or add text."
        )


def log_summary(manifest: CorpusManifest, before: CorpusManifest | None) -> None:
    summary, rows = manifest.summary, manifest.summary.rows
    if before and (gone := sorted(before.files.keys() - manifest.files.keys())):
        lost = sum(before.files[path].rows.documents for path in gone)
        log.warning(
            f"{len(gone):,} file(s) and {lost:,} documents left the corpus, first {gone[0]}"
        )
    log.info(
        f"Prepared {rows.documents:,} documents ({rows.empty_documents:,} empty), {rows.tokens:,} "
        f"tokens and a vocabulary of {summary.vocabulary_size:,} in {summary.seconds:.1f} s."
    )
    if rows.duplicates_removed:
        log.info(f"Removed {rows.duplicates_removed:,} duplicate document(s).")
    if rows.long_tokens:
        log.warning(
            f"{rows.long_tokens:,} token(s) of over {LONGEST_TOKEN:,} characters were left out."
        )
    if summary.repeated_ids:
        log.warning(f"{summary.repeated_ids:,} document(s) repeat an earlier id, and were kept.")
    if left_out := summary.frequent_words - summary.vocabulary_size:
        log.warning(f"vocabulary.max_size left out {left_out:,} words that reach min_count.")
    damaged = {
        path: file.rows.rejected for path, file in manifest.files.items() if file.rows.rejected
    }
    for reason, count in rows.rejected.items():
        first = next(path for path in damaged if reason in damaged[path])
        log.warning(f"{count:,} row(s) rejected, the first in {first}: {reason}.")
