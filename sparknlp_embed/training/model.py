"""The Keras model: two tables of vectors, and the loop of steps that trains them."""

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from sparknlp_embed.training.objectives import OBJECTIVES, Batch, Tensor
from sparknlp_embed.training.optimizer import INITIAL_SQUARES, Table, apply_gradients
from sparknlp_embed.training.plan import Plan

# A negative's gradient is summed over a whole chunk, so output rows need gentler steps.
OUTPUT_RATE = 0.6
_INITIAL_SPREAD = 0.8  # input numbers start within this, over the root of the dimensions

Tables = tuple[Table, Table]  # inputs, outputs


class WordModel(keras.Model):
    """Maps rows of the vocabulary to word vectors: the sum of a word's input and output rows."""

    def __init__(self, words: int, plan: Plan):
        super().__init__()
        self.objective = OBJECTIVES[plan.method]
        self.window, self.negatives = plan.window, plan.negatives
        # NumPy's generator gives every worker and every back end the same start.
        start = np.random.default_rng(plan.seed).random((words, plan.dimensions), np.float32)
        start -= 0.5
        start *= 2 * _INITIAL_SPREAD / plan.dimensions**0.5
        squares = np.full(words, INITIAL_SQUARES, np.float32)
        self.input_vectors = keras.Variable(start, name="input_vectors")
        self.input_squares = keras.Variable(squares, trainable=False, name="input_squares")
        self.output_vectors = keras.Variable(np.zeros_like(start), name="output_vectors")
        self.output_squares = keras.Variable(squares, trainable=False, name="output_squares")
        self.built = True

    @property
    def tables(self) -> Tables:
        """The variables."""
        return (
            Table(self.input_vectors, self.input_squares),
            Table(self.output_vectors, self.output_squares),
        )

    def call(self, rows: Tensor) -> Tensor:
        inputs, outputs = (ops.take(table.vectors, rows, axis=0) for table in self.tables)
        return inputs + outputs

    def state(self) -> dict[str, NDArray[np.float32]]:
        """What training on from here needs."""
        return {variable.name: variable.numpy() for table in self.tables for variable in table}

    def step(self, tables: Tables, batch: Batch, rate: Tensor) -> tuple[Tables, Tensor, Tensor]:
        """One update, as a pure function. Also gives each word's loss and examples."""
        inputs, outputs = tables
        output_rows = ops.concatenate([batch.words, batch.negatives], axis=1)
        gradients = self.objective(
            ops.take(inputs.vectors, batch.words, axis=0),
            ops.take(outputs.vectors, output_rows, axis=0),
            batch,
            self.window,
            self.negatives,
        )
        inputs = apply_gradients(inputs, batch.words, gradients.inputs, rate)
        outputs = apply_gradients(outputs, output_rows, gradients.outputs, rate * OUTPUT_RATE)
        return (inputs, outputs), gradients.losses, gradients.examples

    def run_steps(
        self, tables: Tables, batches: Batch, rates: Tensor, steps: Tensor
    ) -> tuple[Tables, Tensor]:
        """The first `steps` of the stacked `batches`. Also gives the summed loss and examples."""

        def body(
            index: Tensor, state: tuple[Tables, Tensor, Tensor]
        ) -> tuple[Tables, Tensor, Tensor]:
            tables, losses, examples = state
            batch = Batch(*(array[index] for array in batches))
            tables, new_losses, new_examples = self.step(tables, batch, rates[index])
            return tables, losses + new_losses, examples + new_examples

        zeros = ops.zeros((*batches.words.shape[1:], 1))
        tables, losses, examples = ops.fori_loop(0, steps, body, (tables, zeros, zeros))
        return tables, ops.stack([ops.sum(losses), ops.sum(examples)])
