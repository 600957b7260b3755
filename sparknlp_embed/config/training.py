"""The settings of training."""

from typing import Annotated, Literal

from pydantic import Field

from sparknlp_embed.config.classifier import OF_NETWORKS
from sparknlp_embed.config.section import Section, Shapes
from sparknlp_embed.config.values import File


class TrainingSettings(Section):
    """How word vectors are trained."""

    shapes = Shapes.TRAINING

    method: Annotated[Literal["skipgram", "cbow", "glove", "svd"], Shapes.OBJECTIVE] = "skipgram"
    """`skipgram` or `cbow`, on the documents; `glove` or `svd`, on the `cooccurrence` table."""
    softmax: Annotated[bool, Shapes.OBJECTIVE] = False
    """Train `skipgram` or `cbow` with the full softmax, not negatives. At most 20,000 words."""
    dimensions: Annotated[int, Shapes.OBJECTIVE] = Field(default=100, ge=1, le=4096)
    """The length of a vector."""
    window: Annotated[int, Shapes.OBJECTIVE] = Field(default=5, ge=1, le=100)
    """The most words between a word and its context, on either side."""
    negatives: Annotated[int, Shapes.OBJECTIVE] = Field(default=5, ge=1, le=100)
    """Negative samples for each positive one. For token lists the default is 15."""
    negative_exponent: Annotated[float, Shapes.OBJECTIVE] = Field(default=0.75, ge=-1, le=1)
    """The power of the counts by which negatives are drawn: at 0 all words alike, and at 1 as
    often as they occur."""
    sample: Annotated[float, Shapes.OBJECTIVE] = Field(default=1e-4, ge=0, lt=1)
    """Words whose share of the corpus is above this are subsampled. 0 keeps them all. For token
    lists the default is 0.001."""
    x_max: Annotated[float, Shapes.OBJECTIVE] = Field(default=10, gt=0, le=1e12)
    """GloVe gives a cell its full weight from this co-occurrence up."""
    subwords: Annotated[bool | None, Shapes.OBJECTIVE] = None
    """Give every word, known or not, a vector from its character n-grams too. By default it is on,
    except for token lists."""
    add_outputs: Annotated[bool | None, Shapes.OBJECTIVE] = None
    """Publish the sum of a word's input and output rows, for `skipgram` and `cbow`, and not the
    input row alone. By default it is on for `cbow`, for token lists and after `initial_vectors`."""
    initial_vectors: File | None = None
    """A vector file or a store from which training starts, instead of from random numbers."""
    hold_out: bool = True
    """Keep a little of the corpus from `skipgram` and `cbow`, for the gate to measure: 1 in 200
    passages of text, or the last item of some token lists."""
    bound_repeats: bool | None = None
    """Leave out the copies of a passage that repeats, exactly or as a template. By default it
    is on, except for token lists: list columns, and `text.pretokenized`."""
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    """Passes over the corpus. By default 3 (CBOW 2, GloVe 8), and more for a small corpus. Token
    lists get half as many."""
    learning_rate: float | None = Field(default=None, gt=0)
    """AdaGrad's learning rate. By default it follows from method and dimensions."""
    batch_tokens: Annotated[int | None, Shapes.PARALLELISM] = Field(default=None, ge=1, le=1 << 22)
    """Tokens in one step. By default it follows from the device and the corpus."""
    merge_tokens: Annotated[int | None, Shapes.PARALLELISM] = Field(default=None, ge=100, lt=2**62)
    """Corpus tokens that each replica reads between merges. By default it follows from the corpus
    and the replicas. With it set, even a small corpus gets all `workers`."""
    device: Annotated[Literal["auto", "cpu", "gpu"], Shapes.PARALLELISM, OF_NETWORKS] = "auto"
    """`cpu`, `gpu`, or `auto`: GPUs if the Spark application asked for them."""
    workers: Annotated[int, Shapes.PARALLELISM, OF_NETWORKS] = Field(default=1, ge=1, le=4096)
    """Training processes. More than one needs Horovod and as many Spark task slots. By default 1,
    or the number of GPUs that the Spark application asked for."""
    replicas: Annotated[int | None, Shapes.PARALLELISM] = Field(default=None, ge=1, le=256)
    """Copies of the model that each worker on CPU trains side by side. By default one for each of
    its cores, as far as the corpus is worth them and memory allows."""
    seed: Annotated[int, Shapes.TRAINING | Shapes.CLASSIFIER] = Field(default=0, ge=0, lt=2**63)
    """The same seed, input, `workers` and `replicas` give the same vectors."""
    timeout: Annotated[int, Shapes.NO_RESULT] = Field(default=600, ge=1, le=86_400)
    """Seconds to wait for task slots on a cluster, or for a worker that does not answer."""
    retries: Annotated[int, Shapes.NO_RESULT] = Field(default=3, ge=0, le=1000)
    """How often training resumes after losing a worker, without reaching a new checkpoint."""
    checkpoint_seconds: Annotated[float, Shapes.NO_RESULT] = Field(default=300, ge=0)
    """Seconds of training between checkpoints."""
    interface: Annotated[str | None, Shapes.NO_RESULT] = None
    """The network interface on which workers talk, such as `eth1`. By default it is found."""
    memory_gb: Annotated[float | None, Shapes.NO_RESULT] = Field(default=None, gt=0)
    """Refuse a worker that needs more gigabytes than this, or than its machine has."""
    tensorboard: Annotated[str | None, Shapes.NO_RESULT] = None
    """A folder on the driver for TensorBoard's log of loss and speed."""
