"""Lock step's values to and from ROS messages. Arrays cross as buffers: rclpy converts lists element by element."""

import json
from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from meshflock_msgs import msg
from numpy.typing import NDArray

from meshflock.agents.agent import Event, Outputs
from meshflock.radio.traffic import Channel, Heard, Transmission
from meshflock.sim.lockstep import Tick

ENDED = 0
"""The number of the tick that ends a run."""


def stamp(time_s: float) -> Time:
    sec, nanosec = divmod(round(time_s * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def pack_tick(number: int, tick: Tick) -> msg.Tick:
    return msg.Tick(
        number=number,
        phase=int(tick.phase),
        positions=_flat("d", tick.positions),
        alive=_flat("B", tick.alive),
        frames=_pack_frames(tick.heard.frames),
        heard_frame=_flat("q", tick.heard.frame),
        heard_node=_flat("q", tick.heard.node),
    )


def unpack_tick(message: msg.Tick) -> Tick:
    heard = Heard(
        _unpack_frames(message.frames),
        np.frombuffer(message.heard_frame, np.int64),
        np.frombuffer(message.heard_node, np.int64),
    )
    positions = np.frombuffer(message.positions).reshape(-1, 3)
    return Tick(message.phase, positions, np.frombuffer(message.alive, np.bool_), heard)


def pack_answer(number: int, outputs: Outputs, time_s: float) -> msg.Answer:
    return msg.Answer(
        number=number,
        wake=int(outputs.wake),
        frames=_pack_frames([sent.frame for sent in outputs.sent]),
        senders=array("q", [value for sent in outputs.sent for value in (sent.channel, sent.node, sent.slot)]),
        setpoints=_flat("d", outputs.setpoints),
        holdings=_flat("q", outputs.holdings),
        events=[_pack_event(event, time_s) for event in outputs.events],
        landing=array("q", outputs.landing),
    )


def unpack_answer(message: msg.Answer) -> Outputs:
    senders = message.senders
    sent = zip(senders[::3], senders[1::3], _unpack_frames(message.frames), senders[2::3], strict=True)
    return Outputs(
        wake=message.wake,
        sent=[Transmission(Channel(channel), node, frame, slot) for channel, node, frame, slot in sent],
        setpoints=np.frombuffer(message.setpoints).reshape(-1, 3) if message.setpoints else None,
        holdings=np.frombuffer(message.holdings, np.int64).reshape(-1, 2) if message.holdings else None,
        events=[Event(each.kind, each.node, json.loads(each.detail), each.data.tobytes()) for each in message.events],
        landing=message.landing.tolist(),
    )


def _pack_event(event: Event, time_s: float) -> msg.Event:
    detail = json.dumps(event.detail)
    return msg.Event(
        stamp=stamp(time_s), kind=event.kind, node=int(event.node), detail=detail, data=array("B", event.data)
    )


def _pack_frames(frames: Sequence[bytes]) -> msg.Frames:
    return msg.Frames(data=array("B", b"".join(frames)), offsets=array("q", accumulate(map(len, frames), initial=0)))


def _unpack_frames(message: msg.Frames) -> list[bytes]:
    data = message.data.tobytes()
    return [data[start:stop] for start, stop in pairwise(message.offsets)]


def _flat(code: str, values: NDArray[Any] | None) -> "array[Any]":
    return array(code, b"" if values is None else values.astype(code, copy=False).tobytes())
