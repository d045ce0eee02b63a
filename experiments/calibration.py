"""Choose the priors on some cases, so that others can be scored with values that never saw them.

Each prior has a few candidate values. The first is the plain guess, which for a cause that only the cases
revealed is "no such effect", and another must earn its place. Their effects on the logarithm of a prediction
are measured one at a time and taken to add up, which lets every combination be tried.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from cases import Case

from wavecast.learning.priors import Priors

CANDIDATES = {
    "start_seconds": (3.0, 2.0, 4.0),
    "warm_up_seconds": (2.0, 1.0, 3.0),
    "stage_warm_up_seconds": (0.25, 0.1),
    "contention": (0.2, 0.0, 0.4),
    "crowding": (0.0, 0.2, 0.35),
    "executor_interval_seconds": (0.0, 0.03),
    "code_fetch_seconds": (0.0, 0.07),
    "straggler_tail": (0.05, 0.12),
    "cache_miss_cost": (1.0, 1.3),
}
PLAIN = Priors(**{name: values[0] for name, values in CANDIDATES.items()}, interval_width=1.0)
_PRICE_OF_A_CHANGE = 0.0002
"""In mean absolute log error."""
_COVERAGE = 0.9


class Calibration:
    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = cases
        plain = self._log_errors(PLAIN)
        effects = [
            [self._log_errors(replace(PLAIN, **{name: value})) - plain for value in values]
            for name, values in CANDIDATES.items()
        ]
        self._choices = list(product(*(range(len(values)) for values in CANDIDATES.values())))
        self._errors = np.array(
            [
                plain + sum(each[i] for each, i in zip(effects, choice, strict=True))
                for choice in self._choices
            ]
        )

    def _log_errors(self, priors: Priors) -> np.ndarray:
        return np.array([math.log1p(case.error(case.predict(priors=priors))) for case in self._cases])

    def priors(self, without_family: str | None = None) -> Priors:
        kept = np.array([case.family != without_family for case in self._cases])
        loss = np.abs(self._errors[:, kept]).mean(axis=1) + _PRICE_OF_A_CHANGE * np.count_nonzero(
            self._choices, axis=1
        )
        choice = self._choices[int(loss.argmin())]
        priors = replace(
            PLAIN, **{name: CANDIDATES[name][i] for name, i in zip(CANDIDATES, choice, strict=True)}
        )
        needed = [_width_needed(case, priors) for case, keep in zip(self._cases, kept, strict=True) if keep]
        return replace(
            priors, interval_width=math.ceil(20 * np.quantile(needed, _COVERAGE, method="inverted_cdf")) / 20
        )


def _width_needed(case: Case, priors: Priors) -> float:
    """The factor on the interval's width at which it would just hold the measured time."""
    prediction = case.predict(priors=priors)
    end = prediction.interval.high if case.measured_seconds > prediction.seconds else prediction.interval.low
    return math.log(case.measured_seconds / prediction.seconds) / math.log(end / prediction.seconds)
