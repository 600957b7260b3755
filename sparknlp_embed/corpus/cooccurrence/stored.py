"""Using a store's co-occurrence table, without Spark."""

import os
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_matrix

from sparknlp_embed.errors import InputError
from sparknlp_embed.store.cells import read_matrix
from sparknlp_embed.store.features import current_features, feature_tables
from sparknlp_embed.store.layout import Store, table_file
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.manifests import FeatureManifest
from sparknlp_embed.vectors.pmi import normalize_rows, positive_pmi


@dataclass(frozen=True)
class Cooccurrence:
    """A store's co-occurrences. Rows and columns are word ids, so 0 and 1 are empty."""

    tables: dict[str, Location]
    manifest: FeatureManifest
    ids: dict[str, int] = field(repr=False)  # each word's row and column

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> Cooccurrence:
        store = Store.open_latest(source)
        manifest = current_features(store, "cooccurrence")
        tables = feature_tables(store, manifest)
        words = table_file(tables["cooccurrence_words"]).read_table(["token", "id"])
        return cls(tables, manifest, dict(zip(*words.to_pydict().values(), strict=True)))

    def matrix(self) -> csr_matrix:
        """The weights, with both triangles."""
        manifest = self.manifest
        files = [self.tables["cooccurrence"] / name for name in manifest.row_groups]
        return read_matrix(files, manifest.rows["cooccurrence"], manifest.columns, np.float64)

    def normalized(self) -> csr_matrix:
        """Each word's row as shares that sum to 1."""
        return normalize_rows(self.matrix())

    def ppmi(self, smoothing: float = 0.75) -> csr_matrix:
        """Positive pointwise mutual information. A `smoothing` of 1 leaves contexts as they are."""
        if not 0 < smoothing <= 1:
            raise InputError(f"smoothing must be above 0 and at most 1, but got {smoothing}.")
        return positive_pmi(self.matrix(), smoothing)
