"""The three Keras networks. Each maps padded ids to logits."""

import keras
import numpy as np
from keras import layers, ops

from sparknlp_embed.classifiers.neural.plan import NetworkPlan
from sparknlp_embed.text.hashing import FIRST_ID
from sparknlp_embed.vectors.neighbours import Matrix

_LSTM_UNITS, _DENSE_UNITS, _DROPOUT = 150, 128, 0.2
_RATIO_SHARE = 0.1  # of Naive Bayes' logits, which are far too sure


def build_network(plan: NetworkPlan, words: int) -> keras.Model:
    is_flat = plan.model == "flatten"
    ids = keras.Input((plan.length if is_flat else None,), dtype="int32", name="token_ids")
    embedding = layers.Embedding(
        FIRST_ID + words, plan.dimensions, mask_zero=plan.model == "pooled", name="embedding"
    )
    embedding.trainable = not plan.frozen
    # Flatten knows no masks, and Bidirectional does not hand one on, so they get theirs directly.
    hidden, mask = embedding(ids), ids > 0
    if is_flat:
        hidden = layers.Flatten()(hidden * ops.cast(ops.expand_dims(mask, -1), "float32"))
    elif plan.model == "pooled":
        hidden = layers.GlobalAveragePooling1D()(hidden)
    else:
        for is_first in True, False:
            lstm = layers.LSTM(_LSTM_UNITS, return_sequences=is_first)
            hidden = layers.Bidirectional(lstm)(hidden, mask=mask)
        hidden = layers.Dense(_DENSE_UNITS, "relu")(layers.Dropout(_DROPOUT)(hidden))
    last = layers.Dense(plan.classes, name="logits")
    network = keras.Model(ids, last(hidden), name=plan.model)
    last.bias.assign(plan.task.priors)  # or the first epochs would go into learning them
    return network


def start_from_vectors(network: keras.Model, vectors: Matrix) -> None:
    """Copy pretrained `vectors` into the embedding. A zero row keeps its random start."""
    embedding = network.get_layer("embedding").embeddings
    table, known = embedding.numpy(), np.flatnonzero(vectors.any(axis=1))
    table[FIRST_ID + known] = vectors[known]
    embedding.assign(table)


def start_from_ratios(network: keras.Model, plan: NetworkPlan, ratios: Matrix) -> None:
    """Start `pooled` or `flatten` as a weak Naive Bayes model, which it then overfits less."""
    embedding = network.get_layer("embedding").embeddings
    kernel = network.get_layer("logits").kernel
    weights, scale = kernel.numpy(), _RATIO_SHARE * plan.mean_length
    if plan.model == "flatten":  # every position starts alike
        weights, scale = weights[: plan.dimensions], _RATIO_SHARE
        kernel.assign(np.tile(weights, (plan.length, 1)))
    table = embedding.numpy()
    table[: len(ratios)] += scale * ratios @ np.linalg.pinv(weights, rtol=0.1)
    embedding.assign(table)
