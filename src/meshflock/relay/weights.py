"""Each device's trained weights, as a file that `safetensors.torch.load_file` reads too."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from numpy.typing import NDArray

from meshflock.core.tensors import Format, write_tensors

Weights = dict[str, dict[str, NDArray[Any]]]
"""By device id and by name."""
WEIGHTS = "weights/"
FORMAT = Format("a device's weights", 1)


def write_weights(out: Path, weights: Weights) -> None:
    """To `out/weights/ID.safetensors`. Characters of an id that a file name cannot hold are escaped as in a URL."""
    for device, arrays in weights.items():
        (out / WEIGHTS).mkdir(exist_ok=True)
        name = "".join(each if each.isalnum() or not each.isascii() else quote(each, safe="") for each in device)
        write_tensors(out / WEIGHTS / f"{name}.safetensors", FORMAT, arrays, {"device": device})
