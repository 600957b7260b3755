"""The input folder of `year.py`, and its own record of what the corpus should hold.

The year ends today. A day's file is dated back to that day, and `input.window_days` shrinks by one
each night, so the window moves as it would with the clock.
"""

import os
import time
from dataclasses import dataclass
from pathlib import Path

_DAY_SECONDS = 86_400


@dataclass
class Day:
    night: int
    lines: list[str]


class Inbox:
    def __init__(self, folder: Path, nights: int, window: int):
        self.folder, self.night = folder, 0
        self._nights, self.window, self._end = nights, window, time.time()
        self._days: dict[Path, Day] = {}
        folder.mkdir()

    @property
    def window_days(self) -> int:
        return self.window + self._nights - self.night

    @property
    def expected(self) -> dict[Path, Day]:
        """The files that should be counted tonight."""
        first = self.night - self.window + 1
        return {file: day for file, day in self._days.items() if day.night >= first}

    def deliver(self, name: str, lines: list[str]) -> Path:
        file = self.folder / f"{self.night:03}-{name}.txt"
        self._days[file] = Day(self.night, lines)
        self.write(file, lines, self.night)
        return file

    def write(self, file: Path, lines: list[str], night: int) -> None:
        """Change a file, but not what is expected of it."""
        write_lines(file, lines)
        self._date(file, night)

    def expect_without(self, file: Path) -> None:
        del self._days[file]

    def sync_again(self) -> None:
        """Copy every file onto itself, so that all of them are dated tonight."""
        for file in self.folder.iterdir():
            content = file.read_bytes()
            file.unlink()
            file.write_bytes(content)
            self._date(file, self.night)

    def _date(self, file: Path, night: int) -> None:
        seconds = self._end - (self._nights - night) * _DAY_SECONDS
        os.utime(file, (seconds, seconds))


def write_lines(file: Path, lines: list[str]) -> None:
    text = "".join(f"{line}\n" for line in lines)
    file.write_text(text, encoding="utf-8", errors="surrogateescape")
