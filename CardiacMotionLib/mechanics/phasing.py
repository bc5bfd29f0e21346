"""One view's frames at the cardiac phases of another's."""

from collections.abc import Sequence

import numpy as np

from .phases import Phases


def leading(beats: Sequence[Phases]) -> int:
    """Which of them covers least of a beat, in the fewest frames. On its frames, no curve is made up."""

    def coverage(index: int) -> tuple[float, int]:
        phases = beats[index]
        times = phases.closed()[1]
        in_systoles = np.inf if phases.is_whole_beat else times[-1] / times[len(phases.systole) - 1]
        return in_systoles, len(phases.cycle)

    return min(range(len(beats)), key=coverage)


class Phasing:
    """Stretches systole and diastole each on its own, since a faster heart shortens diastole most."""

    def __init__(self, own: Phases, lead: Phases, lead_row_count: int) -> None:
        self._rows, self._times = own.closed()
        self._lead, self._count = lead, lead_row_count
        lead_times = lead.closed()[1]
        self._knots = _knots(self._times, own), _knots(lead_times, lead)
        if not (
            own.is_whole_beat and lead.is_whole_beat
        ):  # diastole's length is unknown: keep systole's pace
            beyond = max(knots[2] / knots[1] for knots in self._knots) + 1
            self._knots = tuple(knots[1] * np.array([0, 1, beyond]) for knots in self._knots)
        self._wanted = np.interp(lead_times[: len(lead.cycle)], *self._knots[::-1])

    def curve(self, values: np.ndarray) -> np.ndarray:
        """Own values by row, on the leading view's rows. NaN outside the beat that both have."""
        found = np.full(self._count, np.nan)
        found[self._lead.cycle] = np.interp(self._wanted, self._times, values[self._rows], right=np.nan)
        return found

    def nearest_row(self, lead_row: int) -> int:
        """The own row nearest in phase to one of the leading view's beat."""
        wanted = self._wanted[list(self._lead.cycle).index(lead_row)]
        return int(self._rows[np.abs(self._times - wanted).argmin()])

    def lead_time_ms(self, own_ms: float) -> float:
        """NaN if the leading view has no times."""
        return np.nan if self._lead.elapsed_ms is None else float(np.interp(own_ms, *self._knots))


def _knots(times: np.ndarray, phases: Phases) -> np.ndarray:
    """End-diastole, end-systole and the end."""
    return times[[0, len(phases.systole) - 1, -1]]
