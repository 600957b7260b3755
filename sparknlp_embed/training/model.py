"""The Keras models: tables of vectors, and the loop of steps that trains them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from sparknlp_embed.training import objectives
from sparknlp_embed.training.methods import method_named
from sparknlp_embed.training.objectives import Cells, Tensor, WordBatch
from sparknlp_embed.training.optimizer import INITIAL_SQUARES, Table, apply_gradients
from sparknlp_embed.training.plan import Plan, StepSettings

OUTPUT_RATE = 0.6  # of the rate of the input rows
_INITIAL_SPREAD = 0.8  # numbers start within this, over the root of the dimensions

Tables = tuple[Table, ...]
Sums = tuple[Tensor, Tensor, Tensor]  # the loss; the examples it is of; an untrained model's loss


class Model(keras.Model):
    """Maps rows of the vocabulary to word vectors. Its tables may have spare rows at the end."""

    def __init__(self, plan: Plan, **vectors: NDArray[np.float32]):
        super().__init__()
        self.plan, self.settings, self.parts = plan, StepSettings.of(plan), list(vectors)
        for part, values in vectors.items():
            squares = np.full(len(values), INITIAL_SQUARES, np.float32)
            setattr(self, f"{part}_vectors", keras.Variable(values))
            setattr(self, f"{part}_squares", keras.Variable(squares, trainable=False))
        self.built = True

    @property
    def tables(self) -> Tables:
        """The variables, as a table of vectors and AdaGrad's sums for each part."""
        return tuple(Table(*(getattr(self, f"{p}_{f}") for f in Table._fields)) for p in self.parts)

    @property
    def state_names(self) -> list[str]:
        """The arrays that training on from here needs."""
        return [f"{part}_{field}" for part in self.parts for field in Table._fields]

    def read(self, name: str) -> NDArray[np.float32]:
        """A copy of one of those arrays, with a row for each word."""
        return getattr(self, name).numpy()[: self.plan.words]

    def write(self, name: str, values: NDArray[np.float32]) -> None:
        variable = getattr(self, name)
        whole = variable.numpy()
        if values.shape != (shape := whole[: self.plan.words].shape):
            raise ValueError(f"{name} should have the shape {shape}, but has {values.shape}.")
        whole[: self.plan.words] = values
        variable.assign(whole)

    def state(self) -> Iterator[tuple[str, NDArray[np.float32]]]:
        """Each of those arrays with its name, one at a time, since they are large."""
        return ((name, self.read(name)) for name in self.state_names)

    def step(self, tables: Tables, batch: Sequence[Tensor], rate: Tensor) -> tuple[Tables, Sums]:
        """One update: a pure function of `settings`, whose sums are left as (chunks, length, 1)."""
        raise NotImplementedError

    def touched(self, batches: Sequence[NDArray[Any]]) -> list[list[NDArray[np.int32]]]:
        """For each table, the rows that training on `batches` may change."""
        raise NotImplementedError

    def run_steps(
        self, tables: Tables, batches: Sequence[Tensor], rates: Tensor, steps: Tensor
    ) -> tuple[Tables, Tensor]:
        """Train on the first `steps` of `batches`. Returns the new tables, and three sums."""

        # Were this to depend on `steps`, XLA would compile again for each value of it.
        def batch_at(index: Tensor) -> list[Tensor]:
            return [array[index % array.shape[0]] for array in batches]

        # A step hands the next its batch: XLA does not vectorize a kernel that slices its own.
        def body(index: Tensor, state: tuple[Tables, Sums, list[Tensor]]) -> tuple[Tensor, ...]:
            tables, sums = self.step(state[0], state[2], rates[index])
            totals = tuple(old + new for old, new in zip(state[1], sums, strict=True))
            return tables, totals, batch_at(index + 1)

        zeros = ops.zeros((*batches[1].shape[1:], 1))
        tables, sums, _ = ops.fori_loop(0, steps, body, (tables, (zeros,) * 3, batch_at(0)))
        return tables, ops.stack([ops.sum(values) for values in sums])


class WordModel(Model):
    """Skip-gram or CBOW. A word has an input row and an output row."""

    def __init__(self, plan: Plan):
        vectors = _random_vectors(plan, plan.dimensions)
        super().__init__(plan, input=vectors, output=np.zeros(vectors.shape, np.float32))

    def call(self, rows: Tensor, add_outputs: bool = True) -> Tensor:
        inputs, outputs = (ops.take(table.vectors, rows, axis=0) for table in self.tables)
        return inputs + outputs if add_outputs else inputs

    def step(self, tables: Tables, batch: Sequence[Tensor], rate: Tensor) -> tuple[Tables, Sums]:
        settings, batch, (inputs, outputs) = self.settings, WordBatch(*batch), tables
        vectors = ops.take(inputs.vectors, batch.words, axis=0)
        if settings.softmax:
            rows, untrained = (
                ops.arange(outputs.vectors.shape[0]),
                math.log(outputs.vectors.shape[0]),
            )
            softmax = objectives.WITH_SOFTMAX[settings.method]
            gradients = softmax(vectors, outputs.vectors, batch, settings)
        else:
            rows, untrained = batch.words, (1 + settings.negatives) * math.log(2)
            contrast = objectives.WITH_NEGATIVES[settings.method]
            gradients = contrast(vectors, ops.take(outputs.vectors, rows, axis=0), batch, settings)
        tables = (
            apply_gradients(inputs, batch.words, gradients.inputs, rate, settings.step_cap),
            apply_gradients(
                outputs, rows, gradients.outputs, rate * OUTPUT_RATE, settings.step_cap
            ),
        )
        return tables, (gradients.losses, gradients.examples, gradients.examples * untrained)

    def touched(self, batches: Sequence[NDArray[Any]]) -> list[list[NDArray[np.int32]]]:
        words = batches[0]
        return [
            [words],
            [np.arange(self.plan.words, dtype=np.int32) if self.plan.softmax else words],
        ]


class GloveModel(Model):
    """A word has one row, as a word and as a context alike: its vector, and then its bias."""

    def __init__(self, plan: Plan):
        vectors = _random_vectors(plan, plan.dimensions + 1)
        vectors[:, -1] = 0
        super().__init__(plan, word=vectors)

    def call(self, rows: Tensor, add_outputs: bool = True) -> Tensor:
        return ops.take(self.tables[0].vectors, rows, axis=0)[:, :-1]

    def step(self, tables: Tables, batch: Sequence[Tensor], rate: Tensor) -> tuple[Tables, Sums]:
        (table,), cells = tables, Cells(*batch)
        rows, columns = (ops.take(table.vectors, ids, axis=0) for ids in cells[:2])
        gradients = objectives.glove(rows, columns, cells)
        table = apply_gradients(table, cells.rows, gradients.inputs, rate, self.settings.step_cap)
        table = apply_gradients(
            table, cells.columns, gradients.outputs, rate, self.settings.step_cap
        )
        # The 1 stands for the random start, which a table of nothing but ones would fit worst.
        untrained = gradients.examples * (1 + ops.square(cells.logarithms[:, :, None])) / 2
        return (table,), (gradients.losses, gradients.examples, untrained)

    def touched(self, batches: Sequence[NDArray[Any]]) -> list[list[NDArray[np.int32]]]:
        return [list(batches[:2])]


def make_model(plan: Plan) -> Model:
    """The untrained model that the plan's method names."""
    return globals()[str(method_named(plan.method).model)](plan)


def _random_vectors(plan: Plan, width: int) -> NDArray[np.float32]:
    """Initial vectors. NumPy draws them, so every worker and back end starts alike."""
    vectors = np.random.default_rng(plan.seed).random((_table_rows(plan), width), np.float32)
    vectors -= 0.5
    vectors *= 2 * _INITIAL_SPREAD / plan.dimensions**0.5
    return vectors


def _table_rows(plan: Plan) -> int:
    """The words, rounded up by at most an eighth or 1,024 rows.

    So the next night's compiled step is the same, although the vocabulary has grown. The softmax
    has no spare rows, since it would take them for words.
    """
    step = 1 if plan.softmax else 1 << max(plan.words.bit_length() - 4, 10)
    return plan.words + -plan.words % step
