"""Skip-gram: each word predicts the words around it."""

from functools import partial

from sparknlp_embed.training.methods import Method, default_epochs, model_bytes

METHOD = Method(
    reads_cells=False,
    model="WordModel",
    learning_rate=0.4,
    epochs=default_epochs,
    needed_bytes=partial(model_bytes, tables=2),
)
