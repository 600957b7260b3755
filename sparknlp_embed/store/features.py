"""Publishing and finding the tables that are derived from a corpus."""

import logging
from collections.abc import Mapping, Sequence

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.layout import MANIFEST, TOKENIZER, Store
from sparknlp_embed.store.location import Location, move_all
from sparknlp_embed.store.manifests import FeatureManifest, Pointer

log = logging.getLogger(__name__)


def feature_tables(store: Store, kind: str, manifest: FeatureManifest) -> dict[str, Location]:
    return {name: store.feature_folder(kind, manifest.number) / name for name in manifest.rows}


def current_features(store: Store, kind: str) -> FeatureManifest:
    if manifest := store.features(kind):
        if (corpus := store.corpus()) and corpus.summary.content != manifest.corpus.content:
            log.warning(
                f"the corpus has changed since {kind} was built. Run features on {store.root}"
            )
        return manifest
    raise InputError(
        f"{store.root} has no {kind} table yet.\n"
        f"Build it with: sparknlp-embed features --output {store.root}"
    )


def publish_features(
    store: Store, kind: str, manifest: FeatureManifest, staged: Mapping[str, Sequence[Location]]
) -> None:
    """Move each table's staged files into place, and point to them."""
    folder = store.feature_folder(kind, manifest.number)
    tables = feature_tables(store, kind, manifest)
    store.lock.check()
    move_all([(file, tables[name] / file.name) for name in tables for file in staged[name]])
    tokenizer = store.corpus_folder(manifest.corpus.number) / TOKENIZER
    store.lock.write(folder / TOKENIZER, tokenizer.read_bytes().decode())
    store.lock.write(folder / MANIFEST, manifest.to_json())
    pointer = Pointer(
        version=manifest.number,
        manifest=store.relative(folder / MANIFEST),
        tables={name: store.relative(table) for name, table in tables.items()},
        files={"tokenizer": store.relative(folder / TOKENIZER)},
    )
    store.lock.write(store.feature_pointer(kind), pointer.to_json())


def table_files(table: Location) -> list[Location]:
    return [file for file in table.children() if file.name.endswith(".parquet")]
