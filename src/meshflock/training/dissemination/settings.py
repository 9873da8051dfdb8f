"""What a training run is. This imports no PyTorch."""

from dataclasses import dataclass
from pathlib import Path

FIELD, WIDTH = 4, 64


@dataclass(frozen=True)
class Settings:
    imitation_rounds: int = 30
    ppo_rounds: int = 100
    episodes: int = 80
    """In a round."""
    field: int | None = FIELD
    """The receptive field; None for a plain network."""
    width: int = WIDTH
    addresses: bool = False
    """The paper's protocol: the policy picks a receiver, which answers."""
    varied: bool = True
    """Train on swarms of all kinds, or only on the paper's 20 UAVs with 10 packets."""
    teacher: Path | None = None
    """The weights of a policy to imitate, in place of the teacher that sees the truth."""
    start: Path | None = None
    """The weights of a policy of the same shape to go on from."""
    step: float = 2e-4
    """Adam's first step size in PPO. It falls to nothing by the last round."""
    seed: int = 0
    network: str | None = None
    """An installed policy that is a `torch.nn.Module`, to train in place of the graph network."""
