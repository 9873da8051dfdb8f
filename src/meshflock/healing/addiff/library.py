"""What the station and every UAV carry: starting weights by survivor count, and the exported network."""

import bisect
import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from meshflock.core.arrays import Floats, Singles
from meshflock.core.atomic import write_whole
from meshflock.core.errors import InputError
from meshflock.core.inference import open_network
from meshflock.core.tensors import Format, read_tensors, write_tensors
from meshflock.healing.addiff.graph import HybridGraph

FORMAT = Format("AdDiff-GT starting weights", 1)
STARTS, NETWORK = "starts.safetensors", "network.onnx"


class Library:
    def __init__(self, folder: Path) -> None:
        """Raises InputError unless the folder holds what `meshflock train healing` writes."""
        arrays, facts = read_tensors(folder / STARTS, FORMAT)
        try:
            network = (folder / NETWORK).read_bytes()
        except OSError as error:
            raise InputError(f"cannot read {folder / NETWORK}: {error.strerror}. Copy the whole folder.") from None
        if hashlib.sha256(network).hexdigest() != facts["network"]:
            raise InputError(f"{folder / NETWORK} does not belong with {STARTS}. Copy the whole folder again.")
        self._session = open_network(network)
        self._bands: list[int] = facts["bands"]
        self._starts: Singles = arrays["starts"]
        self.untrained: Singles = arrays["untrained"]

    def start(self, survivors: int) -> Singles:
        """The meta-learned weights of this count's band. The last band also takes larger counts."""
        return np.asarray(self._starts[bisect.bisect_left(self._bands[:-1], survivors)])

    def legs(self, graph: HybridGraph, weights: Singles) -> Floats:
        """The forward pass: each survivor's leg in metres."""
        known = graph._asdict() | {"weights": weights}
        inputs = {each.name: known[each.name] for each in self._session.get_inputs()}
        return np.asarray(self._session.run(None, inputs)[0], np.float64)


@functools.cache
def open_library(folder: Path) -> Library:
    return Library(folder)


def write_library(folder: Path, network: bytes, bands: Sequence[int], starts: Singles, untrained: Singles) -> None:
    """`bands` are the greatest survivor counts of the rows of `starts`, rising."""
    write_whole(folder / NETWORK, network)
    facts = {"bands": list(bands), "network": hashlib.sha256(network).hexdigest()}
    write_tensors(folder / STARTS, FORMAT, {"starts": starts, "untrained": untrained}, facts)
    open_library.cache_clear()
