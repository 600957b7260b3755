"""`sparknlp_embed.training.xla` for Keras' JAX back end, so that the real loop runs on it."""

import sys
from contextlib import contextmanager
from types import SimpleNamespace

import jax
import keras
import numpy as np

TrainBlock = object


def install() -> None:
    """Call this before the loop is imported."""
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # so each replica has its own thread
    sys.modules["sparknlp_embed.training.xla"] = sys.modules[__name__]


def set_up_xla(plan) -> None:
    """JAX reads its flags when it starts, so gpu.py sets them for its children."""


def variables_of(model):
    return model.tables


def copy_of(tables):
    return keras.tree.map_structure(lambda variable: keras.Variable(variable.value + 0), tables)


def compile_block(model):
    run = jax.jit(model.run_steps, donate_argnums=0)

    def train_block(tables, block):
        values = keras.tree.map_structure(lambda variable: variable.value, tables)
        values, sums = run(values, block.batches, block.rates, block.steps)
        keras.tree.map_structure(lambda variable, new: variable.assign(new), tables, values)
        return np.asarray(sums)

    return train_block


@contextmanager
def as_arrays(variables):
    """Only on CPU, where replicas are."""
    yield tuple(_writable(variable.value) for variable in variables)


def _writable(array: jax.Array) -> np.ndarray:
    data = array.block_until_ready().unsafe_buffer_pointer(), False
    interface = {"shape": array.shape, "typestr": "<f4", "data": data, "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=interface))
