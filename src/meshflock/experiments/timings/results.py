"""Writing a mission's result files, beside the library that writes each format given the finished content."""

import csv
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from mcap.reader import make_reader
from mcap.writer import Writer

from meshflock.experiments.timings.feature import Feature, timed
from meshflock.experiments.timings.setting import Setting
from meshflock.results.bag import write_bag
from meshflock.results.folder import BAG, REPORT, TRACKS
from meshflock.results.report import write_report
from meshflock.results.tracks import write_tracks
from meshflock.sim.mission import Result


def features(setting: Setting) -> Iterator[Feature]:
    missions = {uavs: _flown(setting, uavs) for uavs in setting.sizes(20, 1000)}
    for name, write, limit, bare_s in _FILES:
        for uavs, flown in missions.items():
            path = setting.folder / name
            ours = functools.partial(_writing_s, path, write, flown)
            yield Feature(f"{name}, {uavs:,} UAVs", limit, functools.partial(bare_s, path), ours)


def _flown(setting: Setting, uavs: int) -> Callable[[], Result]:
    return lambda: setting.flown(setting.mission(uavs)).result


def _writing_s(path: Path, write: Callable[[BinaryIO, Result], None], flown: Callable[[], Result]) -> float:
    result = flown()

    def work() -> None:
        with path.open("wb") as file:
            write(file, result)

    return timed(work)()


def _table_s(path: Path) -> float:
    rows = list(csv.reader(path.read_text().splitlines()))

    def work() -> None:
        with path.open("w") as file:
            csv.writer(file).writerows(rows)

    return timed(work)()


def _bag_s(path: Path) -> float:
    with path.open("rb") as file:
        messages = [message for *_, message in make_reader(file).iter_messages()]

    def work() -> None:
        with path.with_suffix(".bare").open("wb") as file:
            writer = Writer(file)
            writer.start()
            channel = writer.register_channel("all", "cdr", 0)
            for message in messages:
                writer.add_message(channel, message.log_time, message.data, message.publish_time)
            writer.finish()  # type: ignore[no-untyped-call]

    return timed(work)()


def _page_s(path: Path) -> float:
    return timed(path.write_text, path.read_text("utf-8"), "utf-8")()


_FILES: tuple[tuple[str, Callable[[BinaryIO, Result], None], str, Callable[[Path], float]], ...] = (
    (TRACKS, lambda file, result: write_tracks(file, result.recording), "csv, given the cells", _table_s),
    (BAG, lambda file, result: write_bag(file, result.recording), "mcap, given the messages", _bag_s),
    (REPORT, lambda file, result: write_report(file, result.recording, result.summary), "writing its text", _page_s),
)
