"""Whether values are ratings or counts of clicks, plays and purchases."""

import numpy as np

from penchant.data.options import Feedback
from penchant.data.phrases import quoted
from penchant.data.sources import names
from penchant.errors import PenchantError
from penchant.kernels.arrays import Floats


def decided_feedback(
    source: str, values: Floats | None, name: object, given: Feedback | None
) -> tuple[Feedback, list[str]]:
    """The caller's word, or else what the value column called `name` shows, with a note for the summary."""
    if values is None and given == "ratings":
        raise PenchantError(f"{source} has no column of ratings. Add one, or name it with --value-column.")
    if given:
        return given, []
    if values is None:
        return "implicit", ["Implicit feedback, as there is no value column"]
    if reason := _why_implicit(values, name):
        return "implicit", [f"Implicit feedback, as {reason}; --feedback ratings overrides"]
    return "ratings", []


def _why_implicit(values: Floats, name: object) -> str | None:
    if values.min() == values.max() == 1:
        return "every value is 1"
    if names.means_counts(name):
        return f"the column is named {quoted(name)}"
    if names.means_ratings(name):
        return None
    if _are_counts(sample := _sample(values)):
        return "the values look like counts"
    return "the values look like quantities" if _are_mostly_ones(sample) else None


def look_like_ids(values: Floats) -> bool:
    """Whether values are large whole numbers, spread too evenly for counts and too finely for a scale."""
    sample = _sample(values)
    if sample.max() <= 100 or (sample % 1).any() or _has_long_tail(sample):
        return False
    distinct = len(np.unique(sample))
    is_fine = distinct > 100 and (sample.max() > 1000 or distinct == len(sample))
    return bool(is_fine or (sample.min() > 100 and 2 * distinct > max(len(sample), 2)))


def _sample(values: Floats) -> Floats:
    return values[:: len(values) // 50_000 + 1]


def _are_counts(sample: Floats) -> bool:
    """Counts take many sizes, are seldom negative, and have a long tail. A rating scale has an end."""
    if sample.max() <= (100 if (sample % 1).any() else 10) or not _has_long_tail(sample):
        return False
    has_many_sizes = len(np.unique(sample)) >= min(max(len(sample) // 4, 3), 8)
    return has_many_sizes and 3 * int((sample < 0).sum()) < len(sample)


def _are_mostly_ones(sample: Floats) -> bool:
    """Whole numbers from 1, each at most half as common as the one before. No one rates like that."""
    if len(sample) < 100 or sample.min() != 1 or (sample % 1).any():
        return False
    ones, twos, threes = (int((sample == n).sum()) for n in (1, 2, 3))
    return ones > 0.6 * len(sample) and ones >= 2 * twos >= 4 * threes > 0


def _has_long_tail(sample: Floats) -> bool:
    positive = np.sort(sample[sample > 0]).astype(float)
    if len(positive) < 20 and positive[-1] > 1000:  # too few to have a middle
        return bool(positive[-1] >= 100 * positive[0])
    return bool(positive[-1] >= 10 * positive[(len(positive) - 1) // 2])
