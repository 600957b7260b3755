"""Finding the tables that are derived from a corpus, and pointing to them."""

import logging

from sparknlp_embed.config.section import Shapes
from sparknlp_embed.errors import DamagedError, InputError
from sparknlp_embed.store.artifacts import require_whole
from sparknlp_embed.store.layout import MANIFEST, TOKENIZER, Store
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import FeatureManifest, Pointer

log = logging.getLogger(__name__)


def feature_tables(store: Store, manifest: FeatureManifest) -> dict[str, Location]:
    """The folder of each table."""
    return {name: store.root / manifest.folder / name for name in manifest.rows}


def current_features(store: Store, kind: str) -> FeatureManifest:
    """The manifest of a kind of tables, which must exist and be whole."""
    remedy = f"Build it with: sparknlp-embed features --output {store.root}"
    manifest, corpus = store.features(kind), store.corpus()
    if manifest is None:
        raise InputError(f"{store.root} has no {kind} table yet.\n{remedy}")
    require_whole(store, manifest, remedy, only=[*manifest.rows, TOKENIZER])
    if corpus and not corpus.made_from.matches(manifest.made_from, Shapes.CORPUS):
        log.warning(f"the corpus has changed since {kind} was built. Run features on {store.root}")
    return manifest


def point_to_features(store: Store, kind: str, manifest: FeatureManifest) -> None:
    pointer = Pointer(
        version=manifest.number,
        manifest=f"{manifest.folder}/{MANIFEST}",
        tables={name: f"{manifest.folder}/{name}" for name in manifest.rows},
        files={"tokenizer": f"{manifest.folder}/{TOKENIZER}"},
    )
    store.lock.write(store.feature_pointer(kind), pointer.to_json())


def table_files(table: Location) -> list[Location]:
    """A table's Parquet files, of which it always has some."""
    if files := [file for file in table.children() if file.name.endswith(".parquet")]:
        return files
    raise DamagedError(f"{table} is gone. If later runs have replaced it, load the store again.")
