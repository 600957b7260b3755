"""CBOW: the words around a word predict it."""

from functools import partial

from sparknlp_embed.training.methods import Method, default_epochs, model_bytes

METHOD = Method(
    reads_cells=False,
    model="WordModel",
    learning_rate=0.45,
    epochs=partial(default_epochs, fewest=2),
    adds_outputs=True,
    needed_bytes=partial(model_bytes, tables=2),
)
