"""A classical model as plain arrays."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from sparknlp_embed.classifiers.classical.features import Standardized, Terms
from sparknlp_embed.store.classifier_records import Recipe
from sparknlp_embed.store.classifiers import ARRAYS
from sparknlp_embed.store.location import Location
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.tokenizer import Tokenizer
from sparknlp_embed.vectors.loading import load_folder
from sparknlp_embed.vectors.neighbours import Matrix
from sparknlp_embed.vectors.vectors import Vectors


@dataclass(frozen=True)
class Linear:
    weights: Matrix  # (features, classes). For Gaussian Naive Bayes, the squares' weights follow
    intercepts: Matrix

    @classmethod
    def of(cls, matrix: Matrix) -> Linear:
        """From the weights, with the intercepts as a last row."""
        matrix = np.ascontiguousarray(matrix, np.float32)
        return cls(matrix[:-1], matrix[-1])

    def logits(self, features: csr_matrix) -> Matrix:
        size = features.shape[1]
        logits = features @ self.weights[:size] + self.intercepts
        if len(self.weights) > size:
            return logits + features.power(2) @ self.weights[size:]
        return logits


@dataclass(frozen=True)
class Tree:
    """Node 0 is the root. A row goes to a node's first child if it is at most the threshold."""

    features: NDArray[np.int64]  # -1 at a leaf
    thresholds: NDArray[np.float64]
    children: NDArray[np.int64]  # (nodes, 2)
    shares: Matrix  # (nodes, classes): of the training rows that came there

    def logits(self, features: csr_matrix) -> Matrix:
        nodes = np.zeros(features.shape[0], np.int64)
        while len(rows := np.flatnonzero(self.features[nodes] >= 0)):
            at = nodes[rows]
            sides = goes_right(features, rows, self.features[at], self.thresholds[at])
            nodes[rows] = self.children[at, sides.astype(int)]
        return np.log(np.maximum(self.shares[nodes], 1e-6))


def goes_right(
    features: csr_matrix,
    rows: NDArray[np.int64],
    columns: NDArray[np.int64],
    thresholds: NDArray[np.float64],
) -> NDArray[np.bool_]:
    return np.asarray(features[rows, columns]).ravel() > thresholds


_KINDS = {"terms": Terms, "vectors": Standardized, "linear": Linear, "tree": Tree}


@dataclass(frozen=True)
class ClassicalModel:
    recipe: Recipe
    scaling: Terms | Standardized
    head: Linear | Tree
    vectors: Vectors | None = None

    def logits(self, tokens: Tokenized) -> Matrix:
        if isinstance(self.scaling, Terms):
            raw = self.scaling.raw(tokens, self.recipe)
        else:
            assert self.vectors is not None
            raw = document_vectors(self.vectors, tokens)
        return self.head.logits(self.scaling.weigh(raw, self.recipe))

    def write(self, folder: Location) -> None:
        """Write the arrays. The word vectors are left out: they were staged for training."""
        names = {kind: name for name, kind in _KINDS.items()}
        for component in self.scaling, self.head:
            for field in fields(component):
                file = folder / ARRAYS / f"{names[type(component)]}_{field.name}.npy"
                file.write_array(getattr(component, field.name))

    @classmethod
    def read(cls, folder: Location, recipe: Recipe) -> ClassicalModel:
        saved = {file.name.partition("_")[0] for file in (folder / ARRAYS).children()}
        scaling, head = (
            kind(*((folder / ARRAYS / f"{name}_{f.name}.npy").read_array() for f in fields(kind)))
            for name, kind in _KINDS.items()
            if name in saved
        )
        return cls(recipe, scaling, head, own_vectors(folder, recipe))


def own_vectors(folder: Location, recipe: Recipe) -> Vectors | None:
    """The word vectors that are saved with the classifier, if its recipe uses any."""
    return Vectors(*load_folder(folder, Tokenizer())) if recipe.features == "vectors" else None


def document_vectors(vectors: Vectors, tokens: Tokenized) -> csr_matrix:
    return csr_matrix(vectors.embed_tokens(tokens, "mean")[0])
