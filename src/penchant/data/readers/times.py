"""A column of times as microseconds since 1970, in UTC where the text names a zone."""

from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from penchant.data.growing import GrowingArray
from penchant.data.ids import SPREADSHEET_MARK, marked_integer
from penchant.data.phrases import quoted
from penchant.data.sources import shapes
from penchant.data.sources.table import Table
from penchant.kernels.arrays import Array

UNKNOWN_TIME = np.iinfo(np.int64).min
_SECOND = 1_000_000
_SERIAL_OF_1970, _SERIAL_OF_2100 = 25_569, 73_051
_THOUSANDS = r"^\d{1,3}([,.'\s]\d{3}){2,}$"
_WHOLE = rf"^(\d+|{marked_integer(SPREADSHEET_MARK)})$"
_CLOCKS = ["", " %H:%M:%S%.f", " %H:%M", " %H:%M:%S%.f%#z", " %H:%M%#z", " %I:%M:%S %p", " %I:%M %p"]
_YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"]
_CLEAR_DATES = [*_YEAR_FIRST, "%d %B %Y", "%d-%B-%y", "%d-%B-%Y", "%B %d, %Y", "%d.%m.%y", "%d.%m.%Y"]
_DAY_FIRST = ["%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y"]
_MONTH_FIRST = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"]

SmallNumbers = Literal["serials", "digits", "steps"]
"""What times that would fall in 1970 as seconds seem to be: days as 45322 or 20240131, or else 1, 2, 3."""


class Times:
    """Takes a column block by block.

    Times that cannot be read are no error by themselves, since most data never needs them. `problem` keeps
    the message for when it does.
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        self._orders = [_DAY_FIRST, _MONTH_FIRST]
        """Those that every date so far has fitted."""
        self._times = GrowingArray(np.int64)
        self._month_first: list[tuple[int, Array]] = []
        """Where a block starts and its other reading, for those that the order would change."""
        self.problem: str | None = None
        self.small: SmallNumbers | None = None
        """Once finished. They are still seconds then, since other partitions may show that they are steps."""
        self._may_be_days = not table.typed

    def add(self, cells: pl.Series, places: pl.Series) -> None:
        times, dates = _clear_times(cells)
        self._may_be_days &= not shapes.is_date(str(cells[0]))
        if dates is not None and self._orders:
            times = self._with_dates(times, dates, places)
        self._times.extend(times.fill_null(UNKNOWN_TIME).to_numpy())

    def finish(self, fill: bool = True) -> Array | None:
        """Every row's time. A row without one counts as the earliest, or without `fill` as long before."""
        times = self._times.take()
        if self.problem:
            return None
        if self._orders == [_MONTH_FIRST]:
            for start, block in self._month_first:
                times[start : start + len(block)] = block
        self._month_first.clear()
        self.small = _small_numbers(times) if self._may_be_days else None
        if fill and times.min() == UNKNOWN_TIME:
            known = times != UNKNOWN_TIME
            if not known.any():
                return None
            times[~known] = times.min(where=known, initial=np.iinfo(np.int64).max)
        return times

    def _with_dates(self, clear: pl.Series, dates: pl.Series, places: pl.Series) -> pl.Series:
        """Read in the first order that fits. A date that fits only one settles any earlier doubt."""
        readings = []
        for order in list(self._orders):
            times = clear.fill_null(_parsed(dates, order))
            if len(failed := (times.is_null() & dates.is_not_null()).arg_true()):
                self._orders.remove(order)
                misfit = self._at(dates, places, failed[0], "is not a time that fits the others")
                self.problem = None if self._orders else misfit
            else:
                readings.append(times)
        if len(readings) == 2 and len(differing := (readings[0] != readings[1]).arg_true()):
            self._month_first.append((len(self._times), readings[1].fill_null(UNKNOWN_TIME).to_numpy()))
            doubt = self._at(dates, places, differing[0], "could be day-first or month-first")
            self.problem = self.problem or doubt
        return readings[0] if readings else clear

    def _at(self, cells: pl.Series, places: pl.Series, row: int, problem: str) -> str:
        return str(self._table.fault(places[row], f"{quoted(cells[row])} {problem}"))


def as_dates(times: Array, small: SmallNumbers | None) -> Array:
    """Days that were read as seconds. Any other times stay as they are."""
    if small == "serials":
        seconds = np.rint((times / _SECOND - _SERIAL_OF_1970) * 86_400).astype(np.int64)
        return np.where(times == UNKNOWN_TIME, UNKNOWN_TIME, seconds * _SECOND)
    return _from_digits(times).fill_null(UNKNOWN_TIME).to_numpy() if small == "digits" else times


def _clear_times(cells: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """The times that can be read in only one way, and the text of the others if there are any."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.epoch("us"), None
    if cells.dtype.is_numeric():
        return _since_1970(cells), None
    rest = cells.cast(pl.String)
    times = pl.repeat(None, len(rest), dtype=pl.Int64, eager=True)
    dates = partial(_parsed, dates=_CLEAR_DATES)
    for reader in (dates, _numbers, dates) if shapes.is_date(rest[0] or "") else (_numbers, dates):
        times = times.fill_null(reader(rest))
        if times.null_count() == cells.null_count():
            return times, None
        rest = rest.set(
            times.is_not_null() | rest.str.to_lowercase().is_in(shapes.UNRATED).fill_null(True), None
        )
    return times, rest if rest.null_count() < len(rest) else None


def _numbers(text: pl.Series) -> pl.Series:
    numbers = text.cast(pl.Int64, strict=False)
    if numbers.null_count() > text.null_count():
        is_marked = text.str.contains(_THOUSANDS) | text.str.contains(_WHOLE).all()  # else 1,000 is a decimal
        text = text.str.replace_all(r"\D", "").zip_with(is_marked, text)
        numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return _since_1970(numbers)


def _since_1970(cells: pl.Series) -> pl.Series:
    cells = cells.cast(pl.Int64 if cells.dtype.is_integer() else pl.Float64, strict=False)
    if cells.is_between(-1e11, 1e11).all():
        return (cells * _SECOND).cast(pl.Int64, strict=False)
    time = pl.first()  # its size tells seconds from milliseconds, microseconds and nanoseconds
    scaled = pl.when(time.abs() <= 1e11).then(time * _SECOND).when(time.abs() < 1e14).then(time * 1000)
    scaled_all = scaled.when(time.abs() < 1e17).then(time).otherwise(time // 1000)
    return cells.to_frame().select(scaled_all.cast(pl.Int64, strict=False)).to_series()


def _small_numbers(times: Array) -> SmallNumbers | None:
    if not 0 < (last := times.max() // _SECOND) < 21_000_000:
        return None
    known = times != UNKNOWN_TIME
    first = times.min(where=known, initial=times.max()) // _SECOND
    if first >= _SERIAL_OF_1970 and last < _SERIAL_OF_2100:
        return "serials"
    return "digits" if first >= 19_000_000 and not _from_digits(times[known]).has_nulls() else "steps"


def _from_digits(times: Array) -> pl.Series:
    return _read((pl.Series(times) // _SECOND).cast(pl.String), "%Y%m%d")


def _parsed(text: pl.Series, dates: list[str]) -> pl.Series:
    """The first cell that is still unread chooses the next format, until none fits."""
    formats = [date + clock for date in dates for clock in _CLOCKS]
    formats += ["%Y-%m-%d" + clock.replace(" ", "T") for clock in _CLOCKS[1:5] if dates is _CLEAR_DATES]
    times = pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    while len(unread := text.filter(times.is_null()).drop_nulls()):
        fitting = next((form for form in formats if not _read(unread.head(1), form).has_nulls()), None)
        if fitting is None:
            break
        formats.remove(fitting)
        times = times.fill_null(_read(text, fitting))
    return times


def _read(text: pl.Series, form: str) -> pl.Series:
    times = text.str.strip_suffix(" UTC").str.to_datetime(form, time_unit="us", strict=False)
    is_too_early = (times.dt.year() < 1000).fill_null(False)  # "01-02-03" is not in the year 1
    return times.set(is_too_early, None).dt.epoch("us")
