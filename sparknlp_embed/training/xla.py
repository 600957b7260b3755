"""Compiling the model's steps with TensorFlow's XLA, and reaching its variables from NumPy."""

import os
import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import tensorflow as tf
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from numpy.typing import NDArray

from sparknlp_embed.caches import cache_folder
from sparknlp_embed.errors import WorkerLostError
from sparknlp_embed.training.batches import StepBlock
from sparknlp_embed.training.model import Model, Tables
from sparknlp_embed.training.objectives import Tensor
from sparknlp_embed.training.plan import Plan, StepSettings

TrainBlock = Callable[[Tables, StepBlock], NDArray[np.float32]]

# A step's kernels take microseconds, so sharing one among threads costs more than it gains.
_WHOLE_KERNELS = (
    "--xla_cpu_multi_thread_eigen=false --xla_disable_hlo_passes=cpu-parallel-task-assigner"
)
_KEPT_STEPS = 100

_last_compiled: dict[tuple[StepSettings, bool], TrainBlock] = {}


def set_up_xla(plan: Plan) -> None:
    """Call this before TensorFlow's first operation. In a later training it changes nothing."""
    tf.config.threading.set_intra_op_parallelism_threads(plan.cores)
    if not plan.softmax:
        _add_flags("XLA_FLAGS", _WHOLE_KERNELS)
    if not plan.gpu and (folder := _compiled_steps()):
        with suppress(OSError):  # another worker may be doing the same
            for file in sorted(folder.iterdir(), key=os.path.getmtime)[:-_KEPT_STEPS]:
                file.unlink()
        _add_flags("TF_XLA_FLAGS", f'--tf_xla_persistent_cache_directory="{folder}"')


def _add_flags(variable: str, flags: str) -> None:
    """The user's own come last, and so take precedence."""
    os.environ[variable] = f"{flags} {os.environ.get(variable, '').removeprefix(flags)}"


def _compiled_steps() -> Path | None:
    """The folder in which XLA keeps compiled steps between runs, if there can be one.

    XLA knows a step by its graph alone, and machines of several kinds may share a home folder.
    """
    maker = tf.__version__, get_host_cpu_name(), get_host_cpu_features().flatten()
    try:
        return cache_folder("sparknlp-embed", f"xla-{zlib.crc32(repr(maker).encode()):08x}")
    except OSError, RuntimeError:
        return None


def variables_of(model: Model) -> Tables:
    """The model's tables as TensorFlow's own variables."""
    return tf.nest.map_structure(lambda variable: variable.value, model.tables)


def copy_of(tables: Tables) -> Tables:
    # Without the sum, a new variable would share the memory of the old.
    return tf.nest.map_structure(lambda variable: tf.Variable(variable + 0), tables)


def compile_block(model: Model) -> TrainBlock:
    """A function that trains tables on a block in one XLA call, and returns the model's sums.

    The last one is used again if it can be. XLA would take one that is traced anew for another.
    """
    key = model.settings, model.plan.gpu
    if (train_block := _last_compiled.get(key)) is None:
        _last_compiled.clear()
        _last_compiled[key] = train_block = _compile_block(model)
    return train_block


def _compile_block(model: Model) -> TrainBlock:
    @tf.function(jit_compile=True, autograph=False)  # type: ignore[untyped-decorator]
    def run(tables: Tables, batches: tuple[Tensor, ...], rates: Tensor, steps: Tensor) -> Tensor:
        # XLA updates variables in place, whereas it would copy a table passed as a tensor.
        values = tf.nest.map_structure(tf.convert_to_tensor, tables)
        values, sums = model.run_steps(values, batches, rates, steps)
        tf.nest.map_structure(lambda variable, new: variable.assign(new), tables, values)
        return sums

    def train_block(tables: Tables, block: StepBlock) -> NDArray[np.float32]:
        try:
            return run(tables, block.batches, block.rates, tf.constant(block.steps)).numpy()
        except tf.errors.OpError as error:
            folder = None if model.plan.gpu else _compiled_steps()
            if folder is None or isinstance(error, tf.errors.ResourceExhaustedError):
                raise
            # XLA would fail on a damaged file every night. The next attempt compiles anew.
            shutil.rmtree(folder, ignore_errors=True)
            raise WorkerLostError(f"XLA failed, so {folder} was cleared: {error.message}") from None

    return train_block


@contextmanager
def as_arrays(variables: Sequence[tf.Variable]) -> Iterator[tuple[NDArray[np.float32], ...]]:
    """The variables as arrays, which the body may change but must not keep.

    On CPU they are the variables' own memory. From a GPU they are copied, and back again.
    """
    tensors = [variable.read_value_no_copy() for variable in variables]
    with tf.device("CPU"):
        tensors = [tf.identity(tensor) for tensor in tensors]
    yield tuple(map(_writable, tensors))
    for variable, tensor in zip(variables, tensors, strict=True):
        variable.assign(tensor)


def _writable(tensor: Tensor) -> NDArray[np.float32]:
    """TensorFlow lends a tensor's memory only for reading."""
    interface = np.asarray(memoryview(tensor)).__array_interface__
    address, _ = interface["data"]
    return np.asarray(SimpleNamespace(__array_interface__=interface | {"data": (address, False)}))
