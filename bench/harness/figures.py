"""Measured figures and their targets."""

import math
import operator
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

_TESTS = {"at least": operator.ge, "at most": operator.le, "above": operator.gt}

Target = tuple[str, float]
Points = list[tuple[float, float]]


def at_least(bound: float) -> Target:
    return ("at least", bound)


def at_most(bound: float) -> Target:
    return ("at most", bound)


def above(bound: float) -> Target:
    return ("above", bound)


def short(value: float) -> str:
    """Three significant digits, without an exponent."""
    if value == 0:
        return "0"
    places = 2 - math.floor(math.log10(abs(value)))
    text = f"{round(value, places):,.{max(places, 0)}f}"
    return text.rstrip("0").rstrip(".") if places > 0 else text


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{short(seconds / size)} {unit}"
    return f"{short(seconds * 1e9)} ns"


@dataclass
class Figure:
    label: str
    samples: list[float]
    unit: str
    target: Target | None = None
    note: str = ""

    @property
    def value(self) -> float:
        return statistics.median(self.samples)

    @property
    def missed(self) -> bool:
        return self.target is not None and not _TESTS[self.target[0]](self.value, self.target[1])

    def cells(self) -> list[str]:
        """The label, median, spread, target and note."""
        spread = target = ""
        if len(self.samples) > 1:
            low, _, high = statistics.quantiles(self.samples, method="inclusive")
            spread = f"{short(low)} to {short(high)}"
        if self.target:
            verdict = "**missed**" if self.missed else "met"
            target = f"{self.target[0]} {short(self.target[1])}{self.unit}: {verdict}"
        return [self.label, short(self.value) + self.unit, spread, target, self.note]


@dataclass
class Result:
    """What a section measured.  Curves are by plot, then by line."""

    figures: list[Figure]
    curves: dict[str, dict[str, Points]] = field(default_factory=dict)


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    return [one / other for one, other in zip(ours, theirs, strict=True)]


def inverses(rates: Sequence[float]) -> list[float]:
    """Seconds for one operation."""
    return [1 / rate for rate in rates]


def _middle_round(ours: list[float], theirs: list[float]) -> list[float]:
    """Both sides in the round that has the median ratio, so that they agree with it."""
    rounds = sorted(zip(ours, theirs, strict=True), key=lambda pair: pair[0] / pair[1])
    middle = rounds[(len(rounds) - 1) // 2 : len(rounds) // 2 + 1]
    return [statistics.fmean(side) for side in zip(*middle)]


def rate_ratio(
    label: str, ours: list[float], theirs: list[float], target: Target | None = None
) -> Figure:
    note = " against ".join(f"{short(rate)}/s" for rate in _middle_round(ours, theirs))
    return Figure(label, ratios(ours, theirs), "×", target, note)


def time_ratio(
    label: str, ours: list[float], theirs: list[float], target: Target | None = None
) -> Figure:
    note = " against ".join(map(duration, _middle_round(ours, theirs)))
    return Figure(label, ratios(ours, theirs), "×", target, note)
