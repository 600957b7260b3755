"""The loop that trains a network, the same for one worker and for many."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from sparknlp_embed.classifiers.calibration import Scored, calibrate
from sparknlp_embed.classifiers.neural.feed import PaddedBatch, batches
from sparknlp_embed.classifiers.neural.plan import NetworkJobSpec
from sparknlp_embed.errors import EmbedError
from sparknlp_embed.runtime.status import Reporter
from sparknlp_embed.store.classifier_records import Calibration, Epoch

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
        shapes = [ids, tf.TensorSpec([None, plan.classes]), tf.TensorSpec([None])]
        # XLA compiles for each width, and would keep an LSTM from using cuDNN.
        options = {"input_signature": shapes, "jit_compile": not recurrent, "autograph": False}
        self._step, self._score = (tf.function(f, **options) for f in (self._train_on, self._sums))

    def fit(self) -> tuple[int, Calibration]:
        """Train until validation stops improving. Restore the epoch with the best mean F1."""
        plan, status = self._spec.plan, self._reporter.status
        best, best_epoch, best_weights = (-1.0, 0.0), 0, self._weights()
        best_calibration = Calibration()
        lowest, last_gain = np.inf, 0
        for number in range(1, plan.epochs + 1):
            (loss, accuracy), averaged = self._epoch(number)
            latest = self._weights()
            self._assign(averaged)
            validation_loss, scored = self._validate(number)
            calibration = calibrate(scored, plan.task)
            validation_accuracy, f1 = scored.figures(calibration)
            epoch = Epoch(
                loss=loss,
                accuracy=accuracy,
                validation_loss=validation_loss,
                validation_accuracy=validation_accuracy,
                validation_f1=f1,
            )
            status.figures = [*status.figures, epoch.model_dump()]
            if f1 > best[0] or validation_loss < lowest - _LEAST_GAIN:
                lowest, last_gain = min(lowest, validation_loss), number
            if (f1, -validation_loss) > best:
                best, best_calibration = (f1, -validation_loss), calibration
                best_epoch, best_weights = number, averaged
            if number - last_gain >= plan.patience:
                break
            self._assign(latest)
        self._assign(best_weights)
        self._reporter.report(plan.epochs)
        return best_epoch, best_calibration

    def _epoch(self, number: int) -> tuple[list[float], Numbers]:
        """Train an epoch. Returns its loss and accuracy, and averaged weights, which score higher.

        Every worker takes part in every round, until none has a batch left.
        """
        spec, sums, averaged = self._spec, np.zeros(3), self._weights()
        feed = batches(spec.training, spec.plan, self._rank, number)
        for rounds in count(1):
            local_sums = self._train(islice(feed, _ROUND_STEPS))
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

    def _validate(self, number: int) -> tuple[float, Scored]:
        """The loss, and the logits of the rows of all workers."""
        spec, sums, width = self._spec, np.zeros(3, np.float32), 2 * self._spec.plan.classes + 1
        rows = [np.zeros((0, width), np.float32)]
        for batch in batches(spec.validation, spec.plan, self._rank, None):
            own, logits = self._score(*batch)
            sums += own.numpy()
            rows.append(np.column_stack([logits, batch.truth, batch.weights])[batch.weights > 0])
            self._reporter.status.batches += 1
        sums = self._allreduce(sums)
        self._check(sums[0], number)
        gathered = self._gathered(np.vstack(rows))
        logits, truth = np.hsplit(gathered[:, :-1], 2)
        return float(sums[0] / sums[2]), Scored(logits, truth, gathered[:, -1])

    def _gathered(self, rows: Numbers) -> Numbers:
        """The `rows` of all workers. Each fills in its own stretch, and the sum is the whole."""
        is_own = np.arange(self._spec.plan.workers) == self._rank
        counts = self._allreduce(is_own * np.float32(len(rows))).astype(int)
        whole = np.zeros((counts.sum(), rows.shape[1]), np.float32)
        whole[np.repeat(is_own, counts)] = rows
        return self._allreduce(whole.ravel()).reshape(whole.shape)

    def _train(self, feed: Iterator[PaddedBatch]) -> Numbers:
        sums = np.zeros(3)
        for batch in feed:
            sums += self._step(*batch).numpy()
            self._reporter.status.batches += 1
        return sums.astype(np.float32)

    def _sums(self, ids: Any, truth: Any, weights: Any, training: bool = False) -> tuple[Any, Any]:
        """The summed loss, the rows that are right, and all rows; and the logits."""
        logits = self._network(ids, training=training)
        if self._spec.plan.task.multilabel:
            losses = tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(truth, logits), axis=1)
            right = tf.reduce_all((logits > 0) == (truth > 0), axis=1)
        else:
            losses = tf.nn.softmax_cross_entropy_with_logits(truth, logits)
            right = tf.argmax(logits, axis=1) == tf.argmax(truth, axis=1)
        figures = losses, tf.cast(right, tf.float32), 1.0
        return tf.stack([tf.reduce_sum(values * weights) for values in figures]), logits

    def _train_on(self, ids: Any, truth: Any, weights: Any) -> Any:
        with tf.GradientTape() as tape:
            sums, _ = self._sums(ids, truth, weights, training=True)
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
