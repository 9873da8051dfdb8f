"""The keys of a scenario's `link` section: how deployed programs reach each other."""

from ipaddress import IPv4Address
from typing import Annotated

from pydantic import AfterValidator, Field, model_validator

from meshflock.scenario.fields import BitRate, Number, Section, Whole

LOOPBACK = "lo"


def _reaches_many(address: IPv4Address) -> IPv4Address:
    if not address.is_multicast and int(address) % 4 != 3:  # No subnet with a broadcast address has fewer than four.
        raise ValueError(
            f"{address} is one machine's address. Give a multicast group such as 239.255.77.1, or the network's "
            "broadcast address such as 10.0.0.255."
        )
    return address


Interface = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,15}$")]
Port = Annotated[Whole, Field(ge=1024, le=65535)]


class Network(Section):
    """Where one channel's datagrams go."""

    interface: Interface | None = None
    """By default the link's."""
    address: Annotated[IPv4Address, AfterValidator(_reaches_many)] | None = None
    """A multicast group or a broadcast address. By default 239.255.77.1 (mesh), .2 (ground) or .3 (learning)."""
    port: Port | None = None
    """By default 24701 (mesh), 24702 (ground) or 24703 (learning)."""


class Link(Section):
    interface: Interface = LOOPBACK
    """The network interface, such as wlan0. On the default, nothing leaves the machine and nothing comes in."""
    mesh: Network = Network()
    ground: Network = Network()
    learning: Network = Network()
    guard: Annotated[Number, Field(gt=0, lt=0.5)] = 0.2
    """The part of a phase that a sender waits at the start of its slot. With more skew than this it gives up slots."""
    learning_bit_s: BitRate = 50e6
    """The most that one machine sends on the learning channel."""

    @property
    def endpoints(self) -> list[tuple[str, str, int]]:
        """The interface, address and port of the mesh, the ground link and the learning channel."""
        return [
            (network.interface or self.interface, str(network.address or f"239.255.77.{k}"), network.port or 24700 + k)
            for k, network in enumerate((self.mesh, self.ground, self.learning), 1)
        ]

    @model_validator(mode="after")
    def _channels_apart(self) -> "Link":
        if len(set(self.endpoints)) < len(self.endpoints):
            raise ValueError("two channels have the same interface, address and port. Give each a port of its own.")
        return self
