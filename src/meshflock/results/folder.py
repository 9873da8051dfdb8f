"""The files of a mission's results folder."""

from pathlib import Path

from meshflock.core.atomic import replacing, write_whole
from meshflock.relay.weights import WEIGHTS, write_weights
from meshflock.results.bag import write_bag
from meshflock.results.recording import Recording
from meshflock.results.report import write_report
from meshflock.results.summary import Summary
from meshflock.results.tracks import write_tracks

SUMMARY, TRACKS, BAG, REPORT, RECEIVED = "summary.json", "tracks.csv", "run.mcap", "report.html", "received/"
RESULTS = SUMMARY, TRACKS, BAG, REPORT, RECEIVED, WEIGHTS


def write_results(out: Path, recording: Recording, summary: Summary) -> None:
    """Write the four result files and any trained weights, each whole or not at all."""
    write_weights(out, recording.weights)
    write_whole(out / SUMMARY, f"{summary.model_dump_json(indent=2)}\n".encode())
    with replacing(out / TRACKS) as file:
        write_tracks(file, recording)
    with replacing(out / BAG) as file:
        write_bag(file, recording)
    with replacing(out / REPORT) as file:
        write_report(file, recording, summary)
