"""A model and data of your own: a small convolutional network tells three kinds of vibration apart.

Each device has recorded only one kind, so none could learn this alone. From this folder:

    meshflock relay devices.csv --task task.py --rounds 100 --out results
    meshflock run mission.yaml
"""

import torch

from meshflock.relay.torch_task import TorchTask

KINDS, SAMPLES = 3, 32


def recordings(kinds):
    """Stands in for reading a device's files: noisy sine waves, whose frequency is the kind."""
    time = torch.linspace(0, 2 * torch.pi, SAMPLES)
    waves = torch.sin((2 + 3 * kinds[:, None]) * time + 2 * torch.pi * torch.rand(len(kinds), 1))
    return (waves + 0.3 * torch.randn(len(kinds), SAMPLES))[:, None], kinds


def network():
    return torch.nn.Sequential(
        torch.nn.Conv1d(1, 8, kernel_size=7),
        torch.nn.ReLU(),
        torch.nn.AdaptiveAvgPool1d(1),
        torch.nn.Flatten(),
        torch.nn.Linear(8, KINDS),
    )


def task(devices, seed):
    """meshflock calls this with the devices' ids, once in each process, and must get the same each time."""
    torch.manual_seed(seed)
    data = {name: recordings(torch.full((24,), row * KINDS // len(devices))) for row, name in enumerate(devices)}
    return TorchTask(
        network(), data, test=recordings(torch.arange(300) % KINDS), step_size=0.2, batch_size=16, seed=seed
    )
