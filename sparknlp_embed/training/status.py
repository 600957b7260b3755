"""What worker 0 tells the driver, through a file in the run's staging folder."""

import json
from dataclasses import asdict, dataclass

from sparknlp_embed.store.location import Location


@dataclass(frozen=True)
class Status:
    epochs_done: float
    epochs_a_second: float
    losses: list[float]
    seconds: float  # since training began, imports apart

    def write(self, staging: Location) -> None:
        (staging / "status.json").write_text(json.dumps(asdict(self)))

    @classmethod
    def read(cls, staging: Location) -> "Status | None":
        try:
            return cls(**json.loads((staging / "status.json").read_bytes()))
        except FileNotFoundError:
            return None
