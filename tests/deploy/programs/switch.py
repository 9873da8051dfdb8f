"""Machines in network namespaces of their own, on two bridges that nftables makes lossy. Nothing leads out of them."""

import contextlib
import os
import shutil
import subprocess

import pytest

from meshflock.core.processes import die_with_parent

NETWORKS = {"mesh": "10.77.1", "ground": "10.77.2"}
LINK = {"mesh": {"interface": "mesh", "address": "10.77.1.255"}, "ground": {"interface": "ground"}}
"""The mesh is on broadcast, and the ground link on multicast."""


def need_namespaces():
    if os.geteuid() or not shutil.which("nft"):
        reason = "this test makes network namespaces, so it needs root, iproute2 and nftables."
        (pytest.fail if os.environ.get("CI") and not os.geteuid() else pytest.skip)(reason)


class Switch:
    def __init__(self, machines, loss_percent, stack: contextlib.ExitStack):
        """A namespace lasts as long as the process that holds it, so none outlives the test."""
        self._holders = {}
        for name in ("switch", *range(machines)):
            command = ["unshare", "--net", "sh", "-c", "echo && exec sleep infinity"]
            holder = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=die_with_parent))
            stack.callback(holder.kill)
            assert holder.stdout.readline()
            self._holders[name] = holder.pid
        self._run("switch", "ip -batch -", [f"link add {net} up type bridge mcast_snooping 0" for net in NETWORKS])
        for machine in range(machines):
            for net, subnet in NETWORKS.items():
                pair = f"{net}{machine} master {net} up type veth peer name {net} netns {self._holders[machine]}"
                self._run("switch", "ip -batch -", [f"link add name {pair}"])
                address = f"address add {subnet}.{machine + 1}/24 broadcast + dev {net}"
                self._run(machine, "ip -batch -", [address, f"link set {net} up"])
            rules = [
                "add table ip air",
                "add set ip air beyond { type ipv4_addr; }",
                "add chain ip air input { type filter hook input priority 0; }",
                "add rule ip air input ip saddr @beyond counter drop",
                f"add rule ip air input meta l4proto udp numgen random mod 100 < {loss_percent} counter drop",
                "add rule ip air input meta l4proto udp counter",
            ]
            self._run(machine, "nft -f -", rules)

    def inside(self, machine):
        return ["nsenter", f"--net=/proc/{self._holders[machine]}/ns/net"]

    def part(self, net, side, other_side):
        for deaf, silent in (side, other_side), (other_side, side):
            addresses = ", ".join(f"{NETWORKS[net]}.{machine + 1}" for machine in silent)
            for machine in deaf:
                self._run(machine, "nft -f -", [f"add element ip air beyond {{ {addresses} }}"])

    def mend(self):
        for machine in self._holders.keys() - {"switch"}:
            self._run(machine, "nft -f -", ["flush set ip air beyond"])

    def counts(self, machine):
        """Of the datagrams that a partition dropped, that chance dropped, and that arrived."""
        words = self._run(machine, "nft list chain ip air input", []).split()
        return [int(words[index + 1]) for index, word in enumerate(words) if word == "packets"]

    def _run(self, name, command, lines):
        command = [*self.inside(name), *command.split()]
        return subprocess.run(
            command, input="\n".join(lines) + "\n", text=True, stdout=subprocess.PIPE, check=True
        ).stdout
