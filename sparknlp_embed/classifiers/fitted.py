"""What fitting any model comes to."""

from dataclasses import dataclass

from sparknlp_embed.classifiers.findings import Findings
from sparknlp_embed.store.classifier_records import Calibration, Fitting
from sparknlp_embed.store.location import Location


@dataclass(frozen=True)
class Fitted:
    folder: Location  # in staging, with the model's files
    fitting: Fitting
    calibration: Calibration
    findings: Findings  # on the validation rows, by a model that has not seen them
    seconds: float  # without start-up and imports
