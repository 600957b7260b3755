"""The settings of training."""

from typing import Any, Literal

from pydantic import Field

from sparknlp_embed.config.section import Section
from sparknlp_embed.config.values import (
    File,
)
from sparknlp_embed.errors import InputError

CARE = {"timeout", "retries", "checkpoint_seconds", "interface", "memory_gb", "tensorboard"}


class TrainingSettings(Section):
    """How word vectors are trained."""

    method: Literal["skipgram", "cbow", "glove", "svd"] = "skipgram"
    """`skipgram` or `cbow`, on the documents; `glove` or `svd`, on the `cooccurrence` table."""
    softmax: bool = False
    """Train `skipgram` or `cbow` with the full softmax, not negatives. At most 20,000 words."""
    dimensions: int = Field(default=100, ge=1, le=4096)
    """The length of a vector."""
    window: int = Field(default=5, ge=1, le=100)
    """The most words between a word and its context, on either side."""
    negatives: int = Field(default=5, ge=1, le=100)
    """Negative samples for each positive one."""
    sample: float = Field(default=1e-4, ge=0, lt=1)
    """Words whose share of the corpus is above this are subsampled. 0 keeps them all."""
    x_max: float = Field(default=10, gt=0, le=1e12)
    """GloVe gives a cell its full weight from this co-occurrence up."""
    initial_vectors: File | None = None
    """A vector file or a store from which training starts, instead of from random numbers."""
    hold_out: bool = True
    """Keep 1 in 200 passages of a corpus of 500,000 tokens or more from `skipgram` and `cbow`,
    for the gate to measure."""
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    """Passes over the corpus. By default 3 (CBOW 2, GloVe 8), and more for a small corpus."""
    learning_rate: float | None = Field(default=None, gt=0)
    """AdaGrad's learning rate. By default it follows from method and dimensions."""
    batch_tokens: int | None = Field(default=None, ge=1, le=1 << 22)
    """Tokens in one step. By default it follows from the device, its cores and the corpus."""
    merge_tokens: int | None = Field(default=None, ge=100, lt=2**62)
    """Corpus tokens that each worker reads between merges. By default it follows from the corpus
    and the workers."""
    device: Literal["auto", "cpu", "gpu"] = "auto"
    """`cpu`, `gpu`, or `auto`: GPUs if the Spark application asked for them."""
    workers: int = Field(default=1, ge=1, le=4096)
    """Training processes. More than one needs Horovod and as many Spark task slots. By default 1,
    or the number of GPUs that the Spark application asked for."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The same seed, input, worker count and `batch_tokens` give the same vectors."""
    timeout: int = Field(default=600, ge=1, le=86_400)
    """Seconds to wait for task slots on a cluster, or for a worker that does not answer."""
    retries: int = Field(default=3, ge=0, le=1000)
    """How often training resumes after losing a worker, without reaching a new checkpoint."""
    checkpoint_seconds: float = Field(default=300, ge=0)
    """Seconds of training between checkpoints."""
    interface: str | None = None
    """The network interface on which workers talk, such as `eth1`. By default it is found."""
    memory_gb: float | None = Field(default=None, gt=0)
    """Refuse a worker that needs more gigabytes than this, or than its machine has."""
    tensorboard: str | None = None
    """A folder on the driver for TensorBoard's log of loss and speed."""

    def check(self) -> None:
        if self.softmax and self.reads_cells:
            raise InputError(
                f"training.softmax is for skipgram and cbow, but training.method is {self.method}."
                "\nTurn it off with --set training.softmax=false"
            )
        if self.initial_vectors and self.method == "svd":
            raise InputError(
                "SVD does not start from vectors.\nClear them with --set training.initial_vectors="
            )

    def objective(self) -> dict[str, Any]:
        """Versions that agree in these can start from each other, and have comparable losses."""
        names = {"method", "softmax", "dimensions", "window", "negatives", "sample", "x_max"}
        return self.model_dump(include=names)

    def shaping(self) -> dict[str, Any]:
        """The settings that shape the vectors, as against how the run is looked after."""
        return self.model_dump(exclude=CARE)

    @property
    def reads_cells(self) -> bool:
        return self.method in ("glove", "svd")
