"""GloVe: a pair's dot product fits the logarithm of its co-occurrence."""

from functools import partial

from sparknlp_embed.training.methods import Method, default_epochs, model_bytes

METHOD = Method(
    reads_cells=True,
    model="GloveModel",
    learning_rate=0.33,
    epochs=partial(default_epochs, fewest=8, most=100, large=24_000_000),
    needed_bytes=partial(model_bytes, tables=1),
)
