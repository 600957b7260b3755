"""The loop that trains a network, the same for one worker and for many."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from sparknlp_embed.classifiers.neural.feed import PaddedBatch, batches
from sparknlp_embed.classifiers.neural.plan import NetworkJobSpec
from sparknlp_embed.errors import EmbedError
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.store.classifier_records import Epoch

Numbers = NDArray[np.float32]
Allreduce = Callable[[Numbers], Numbers]

_ROUND_STEPS = 16  # after which the workers take the mean of their weights
_AVERAGED_ROUNDS = 5
_LEAST_GAIN = 1e-3  # in the validation loss


class Trainer:
    def __init__(
        self,
        network: keras.Model,
        spec: NetworkJobSpec,
        rank: int,
        allreduce: Allreduce,
        reporter: Reporter,
    ):
        self._network, self._spec, self._rank = network, spec, rank
        self._allreduce, self._reporter = allreduce, reporter
        self._variables, plan = network.trainable_variables, spec.plan
        recurrent = plan.model == "bilstm"
        clip_norm = 1 if recurrent else None
        self._optimizer = keras.optimizers.Adam(plan.learning_rate, global_clipnorm=clip_norm)
        self._optimizer.build(self._variables)
        ids = tf.TensorSpec(network.input_shape, tf.int32)
        shapes = [ids, tf.TensorSpec([None], tf.int32), tf.TensorSpec([None])]
        # XLA compiles for each width, and would keep an LSTM from using cuDNN.
        options = {"input_signature": shapes, "jit_compile": not recurrent, "autograph": False}
        self._step, self._score = (tf.function(f, **options) for f in (self._train_on, self._sums))

    def fit(self) -> int:
        """Train until validation stops improving. Restore the best epoch, and return its number."""
        plan, status = self._spec.plan, self._reporter.status
        best, best_epoch, best_weights = (-1.0, 0.0), 0, self._weights()
        lowest, last_gain = np.inf, 0
        for number in range(1, plan.epochs + 1):
            (loss, accuracy), averaged = self._epoch(number)
            latest = self._weights()
            self._assign(averaged)
            validation_loss, validation_accuracy = self._validate(number)
            epoch = Epoch(
                loss=loss,
                accuracy=accuracy,
                validation_loss=validation_loss,
                validation_accuracy=validation_accuracy,
            )
            status.figures = [*status.figures, epoch.model_dump()]
            if validation_accuracy > best[0] or validation_loss < lowest - _LEAST_GAIN:
                lowest, last_gain = min(lowest, validation_loss), number
            if (validation_accuracy, -validation_loss) > best:
                best = validation_accuracy, -validation_loss
                best_epoch, best_weights = number, averaged
            if number - last_gain >= plan.patience:
                break
            self._assign(latest)
        self._assign(best_weights)
        self._reporter.report(plan.epochs)
        return best_epoch

    def _epoch(self, number: int) -> tuple[list[float], Numbers]:
        """Train an epoch. Returns its loss and accuracy, and averaged weights, which score higher.

        Every worker takes part in every round, until none has a batch left.
        """
        spec, sums, averaged = self._spec, np.zeros(3), self._weights()
        feed = batches(spec.training, spec.plan, self._rank, number)
        for rounds in count(1):
            local_sums = self._summed(self._step, islice(feed, _ROUND_STEPS))
            round_sums = self._allreduce(local_sums)
            if not round_sums[2]:
                break
            sums += round_sums
            weights = self._weights()
            if spec.plan.workers > 1:
                self._assign(weights := self._allreduce(weights * (local_sums[2] / round_sums[2])))
            averaged += (weights - averaged) / min(rounds, _AVERAGED_ROUNDS)
            self._check(sums[0], number)
            self._reporter.report(number - 1 + sums[2] / spec.training.tokens.sum())
        return (sums[:2] / sums[2]).tolist(), averaged

    def _validate(self, number: int) -> list[float]:
        feed = batches(self._spec.validation, self._spec.plan, self._rank, None)
        sums = self._allreduce(self._summed(self._score, feed))
        self._check(sums[0], number)
        return (sums[:2].astype(float) / sums[2]).tolist()

    def _summed(self, call: Any, feed: Iterator[PaddedBatch]) -> Numbers:
        sums = np.zeros(3)
        for batch in feed:
            sums += call(*batch).numpy()
            self._reporter.status.batches += 1
        return sums.astype(np.float32)

    def _sums(self, ids: Any, classes: Any, weights: Any, training: bool = False) -> Any:
        """The summed loss, the rows that are right, and all rows."""
        logits = self._network(ids, training=training)
        losses = keras.ops.sparse_categorical_crossentropy(classes, logits, from_logits=True)
        right = tf.cast(tf.argmax(logits, axis=1, output_type=tf.int32) == classes, tf.float32)
        return tf.stack([tf.reduce_sum(values * weights) for values in (losses, right, 1.0)])

    def _train_on(self, ids: Any, classes: Any, weights: Any) -> Any:
        with tf.GradientTape() as tape:
            sums = self._sums(ids, classes, weights, training=True)
            loss = sums[0] / self._spec.plan.batch_size
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, self._variables))
        self._optimizer.apply(list(gradients), self._variables)
        return sums

    def _weights(self) -> Numbers:
        return np.concatenate([variable.numpy().ravel() for variable in self._variables])

    def _assign(self, weights: Numbers) -> None:
        ends = np.cumsum([np.prod(variable.shape) for variable in self._variables])
        for variable, values in zip(self._variables, np.split(weights, ends[:-1]), strict=True):
            variable.assign(values.reshape(variable.shape))

    def _check(self, loss: float, epoch: int) -> None:
        if not np.isfinite(loss):
            raise EmbedError(
                f"training diverged: the loss became {loss} in epoch {epoch}, so nothing was saved."
                f"\nLower classifier.learning_rate, which was {self._spec.plan.learning_rate:g}."
            )
