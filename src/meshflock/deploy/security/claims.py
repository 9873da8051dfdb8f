"""What a frame says in another's name: an order's times, the station's frames, and a ward's status or telemetry.

The link keeps the proof that came with each such claim and sends it along when its agent passes the claim on. The
receiving link takes out whatever is not proved, so agents know nothing of keys.
"""

import contextlib
import hmac
from collections.abc import Sequence
from typing import NamedTuple

from meshflock.agents.briefing import Briefing
from meshflock.agents.messages import MESH_HEAD, Times, pack_frames, unpack_frames
from meshflock.agents.swarm.deputies import read_plea
from meshflock.core.recent import Recent
from meshflock.deploy.security.datagrams import STAMP_BYTES, TAG_BYTES, RefusedError, decode_stamp, encode_stamp
from meshflock.deploy.security.freshness import LinkTime, Taken
from meshflock.deploy.security.keys import Keys
from meshflock.deploy.security.signatures import DIGEST_BYTES, SIGNATURE_BYTES, TIMES_BYTES, Signatures, statement
from meshflock.radio.frames import Frame, Kind, MalformedFrameError, unwrap, wrap

_PASSED_KINDS = Kind.ORDER, Kind.WEIGHTS, Kind.SNAPSHOT, Kind.LAND, Kind.INSTRUCTION
WARD_KINDS = Kind.STATUS, Kind.POSITION, Kind.TELEMETRY
_MOST_WARD_BYTES = 512
_TIMES = slice(MESH_HEAD.size, MESH_HEAD.size + TIMES_BYTES)
_NO_TIMES = Times().encode()
_WARD_PROOF_BYTES = STAMP_BYTES + 1 + TAG_BYTES
_LASTS_S, _LASTS_PHASES = 30.0, 3000
"""How long a claim may take over its hops: the longer of these."""


class _Word(NamedTuple):
    times: bytes
    proof: bytes


class Claims:
    """Every proof opens with its stamp."""

    def __init__(self, keys: Keys, briefing: Briefing, signatures: Signatures, time: LinkTime) -> None:
        self._keys, self._signatures, self._time = keys, signatures, time
        self._lasts_s = max(_LASTS_S, _LASTS_PHASES * briefing.radio.phase_s)
        self._words = Recent[int, _Word](64)
        """By an order's number, the station's last word on its times. A later flight uses the same numbers."""
        self._orders = Recent[Frame, bytes](256)
        self._statuses = Recent[Frame, bytes](32 * briefing.uavs)
        self._passed = Taken(self._lasts_s)
        self._spoke_at: dict[tuple[int, int], int] = {}
        """At the station, the stamp of each vehicle's newest frame of each kind."""

    def note_signed(self, frame: Frame, stamp: int, signature: bytes) -> None:
        """The signature has been checked."""
        if frame.kind in _PASSED_KINDS:
            self._orders[frame] = encode_stamp(stamp) + signature
        if frame.kind == Kind.ORDER and len(frame.body) >= TIMES_BYTES:
            stated = statement(frame.kind, frame.body)
            word = _Word(stated[:TIMES_BYTES], encode_stamp(stamp) + stated[TIMES_BYTES:] + signature)
            if self._is_latest(word):
                self._words[_number(word.times)] = word

    def note_status(self, frame: Frame, stamp: int) -> None:
        self._spoke_at[frame.sender, frame.kind] = max(stamp, self._spoke_at.get((frame.sender, frame.kind), stamp))

    def proofs(self, frame: Frame, stamp: int, generation: int) -> list[bytes]:
        """One for each claim in a frame that this machine sends; empty where it has none."""
        with contextlib.suppress(MalformedFrameError):
            if frame.kind == Kind.BEACON:
                _, _, statuses, _ = read_plea(frame.body[_TIMES.stop :])
                proofs = [self._proof(unwrap(status), stamp, generation) for _, status in statuses]
                return [self._times_proof(frame.body[_TIMES]), *proofs]
            if frame.kind == Kind.PASSED:
                passed = unpack_frames(frame.body[MESH_HEAD.size :])
                return [self._proof(unwrap(each), stamp, generation) for each in passed]
        return [self._proof(frame, stamp, generation)] if frame.kind in WARD_KINDS else []

    def sift_beacon(self, now: float, body: bytes, proofs: Sequence[bytes]) -> bytes:
        """The body, with no times unless they are proved."""
        _, deputy, statuses, _ = read_plea(body[_TIMES.stop :])
        if deputy == self._keys.node:
            for (_, status), proof in zip(statuses, proofs[1:], strict=False):
                self._keeps_ward_proof(now, unwrap(status), proof)
        times = body[_TIMES]
        if times == _NO_TIMES or self._times_proof(times) or (proofs and self._proves_times(_Word(times, proofs[0]))):
            return body
        return body[: _TIMES.start] + _NO_TIMES + body[_TIMES.stop :]

    def sift_passed(self, now: float, passer: int, body: bytes, proofs: Sequence[bytes]) -> bytes:
        """The body, with only the frames that come with a proof. A ward's is for the station to check."""
        proved = []
        for passed, proof in zip(unpack_frames(body[MESH_HEAD.size :]), proofs, strict=False):
            frame = unwrap(passed)
            if self._keeps_ward_proof(now, frame, proof) or self._proves_order(now, passer, frame, proof):
                proved.append(passed)
        if not proved:
            raise RefusedError("unproved")
        return body[: MESH_HEAD.size] + pack_frames(proved)

    def check_status(self, now: float, frame: Frame, proofs: Sequence[bytes]) -> int:
        """At the station, for a status that a deputy brought. Returns the generation of the key that its ward holds.

        A deputy answers every call with its ward's newest status, so that one may come again while it lasts.
        """
        if (
            frame.sender >= self._keys.station
            or frame.kind not in WARD_KINDS
            or [*map(len, proofs)] != [_WARD_PROOF_BYTES]
        ):
            raise RefusedError("unproved")
        stamp, generation = decode_stamp(proofs[0]), proofs[0][STAMP_BYTES]
        if not hmac.compare_digest(proofs[0], self._vouch(frame, stamp, generation)):
            raise RefusedError("unproved")
        newest = self._spoke_at.get((frame.sender, frame.kind), stamp)
        if stamp < newest or not self._time.is_fresh(now, stamp, self._lasts_s):
            raise RefusedError("stale")
        self.note_status(frame, stamp)
        return generation

    def _vouch(self, status: Frame, stamp: int, generation: int) -> bytes:
        opening = encode_stamp(stamp) + bytes([generation])
        key = self._keys.between(status.sender, "status")
        return opening + hmac.digest(key, opening + wrap(*status), "sha256")[:TAG_BYTES]

    def _proof(self, frame: Frame, stamp: int, generation: int) -> bytes:
        if frame.sender == self._keys.node:
            return self._vouch(frame, stamp, generation)
        return (self._orders if frame.sender == self._keys.station else self._statuses).get(frame, b"")

    def _keeps_ward_proof(self, now: float, frame: Frame, proof: bytes) -> bool:
        stamp, kept = decode_stamp(proof), self._statuses.get(frame)
        shaped = frame.kind in WARD_KINDS and len(frame.body) <= _MOST_WARD_BYTES and len(proof) == _WARD_PROOF_BYTES
        # What comes back in this machine's own name must not reach its agent, or the link would vouch for it.
        anothers = frame.sender < self._keys.station and frame.sender != self._keys.node
        if not (shaped and anothers and self._time.is_fresh(now, stamp, self._lasts_s)):
            return False
        self._statuses[frame] = proof if kept is None or stamp >= decode_stamp(kept) else kept
        return True

    def _proves_order(self, now: float, passer: int, frame: Frame, proof: bytes) -> bool:
        """Whether the station signed it lately, and this UAV has not passed it before."""
        stamp, signature, known = decode_stamp(proof), proof[STAMP_BYTES:], self._orders.get(frame)
        # An agent heeds only its deputy, so the same word from another UAV does not make the deputy's a replay.
        mark = signature + passer.to_bytes(2, "little")
        shaped = frame.kind in _PASSED_KINDS and frame.sender == self._keys.station and signature
        if not (shaped and self._time.is_fresh(now, stamp, self._lasts_s)) or self._passed.holds(stamp, mark):
            return False
        if proof != known:
            self._signatures.check(frame.kind, stamp, statement(frame.kind, frame.body), signature)
        if known is None or stamp > decode_stamp(known):
            self.note_signed(frame, stamp, signature)
        self._passed.add(self._time.stamp(now), stamp, mark)
        return True

    def _times_proof(self, times: bytes) -> bytes:
        word = self._words.get(_number(times))
        return word.proof if word and word.times == times else b""

    def _is_latest(self, word: _Word) -> bool:
        known = self._words.get(_number(word.times))
        return known is None or decode_stamp(word.proof) >= decode_stamp(known.proof)

    def _proves_times(self, word: _Word) -> bool:
        times, proof = word
        if len(proof) != STAMP_BYTES + DIGEST_BYTES + SIGNATURE_BYTES or not self._is_latest(word):
            return False
        digest, signature = proof[STAMP_BYTES:-SIGNATURE_BYTES], proof[-SIGNATURE_BYTES:]
        self._signatures.check(Kind.ORDER, decode_stamp(proof), times + digest, signature)
        self._words[_number(times)] = word
        return True


def _number(times: bytes) -> int:
    return Times.decode(times)[0].number
