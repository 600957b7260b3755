"""A trained network, with its vocabulary."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from sparknlp_embed.classifiers.neural.sequences import encode, lengths_of, padded
from sparknlp_embed.store.classifiers import NETWORK
from sparknlp_embed.store.location import Location
from sparknlp_embed.store.versions import read_words
from sparknlp_embed.text.tokenized import Tokenized
from sparknlp_embed.text.word_index import WordIndex
from sparknlp_embed.vectors.neighbours import Matrix

_BATCH_TOKENS, _BATCH_ROWS = 1 << 16, 1024

# Keras warns that Bidirectional drops the mask, but the network gives it to each layer directly.
warnings.filterwarnings("ignore", r"Layer '(bidirectional|\w+ward_lstm)\w*' .* mask attached")


@dataclass(frozen=True)
class NeuralModel:
    network: keras.Model
    words: WordIndex
    length: int

    @classmethod
    def read(cls, folder: Location, length: int) -> NeuralModel:
        with TemporaryDirectory() as local:  # Keras loads only from a path
            (path := Path(local) / NETWORK).write_bytes((folder / NETWORK).read_bytes())
            network = keras.saving.load_model(path, compile=False)
        return cls(network, WordIndex(read_words(folder)), length)

    def write(self, folder: Location) -> None:
        with TemporaryDirectory() as local:
            self.network.save(path := Path(local) / NETWORK)
            (folder / NETWORK).write_blocks([path.read_bytes()])

    def logits(self, tokens: Tokenized) -> Matrix:
        sequences = encode(tokens, self.words, self.length)
        lengths, fixed = lengths_of(sequences), self.network.input_shape[1]
        logits = np.empty((len(tokens), self.network.output_shape[1]), np.float32)
        rows = np.argsort(-lengths, kind="stable")
        while len(rows):
            width = fixed or max(int(lengths[rows[0]]), 1)
            batch, rows = np.split(rows, [min(_BATCH_ROWS, -(-_BATCH_TOKENS // width))])
            logits[batch] = self.call(padded(sequences.take(batch), width))
        return logits

    @cached_property
    def call(self) -> Any:
        """The network as one traced function, which serves every shape of batch."""
        signature = [tf.TensorSpec(self.network.input_shape, tf.int32)]
        return tf.function(
            lambda ids: self.network(ids), input_signature=signature, autograph=False
        )
