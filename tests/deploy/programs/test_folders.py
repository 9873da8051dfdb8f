"""The outbox, the inbox, the log and the journal."""

import os
import random
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from meshflock.agents.agent import Event
from meshflock.agents.parcel import Parcel
from meshflock.deploy.memory import Memory
from meshflock.deploy.programs.inbox import Inbox
from meshflock.deploy.programs.journal import Journal, Journals
from meshflock.deploy.programs.logbook import Entry, Logbook, Reader
from meshflock.deploy.programs.outbox import Outbox
from meshflock.radio.frames import unwrap


def deliver(inbox, *parcels):
    for parcel in parcels:
        inbox.add(parcel)
    for _ in range(40):
        inbox.work()


class Watched:
    def __init__(self, folder, memory=None):
        self.complaints, self.now = [], 0.0
        self.outbox = Outbox(folder, 0, memory or Memory(), self.complaints.append)

    def taken(self, room_bytes=10**9):
        found = {}
        for _ in range(20):
            self.now += 0.3
            if parcel := self.outbox.take(self.now, room_bytes):
                assert parcel.name not in found
                found[parcel.name] = b"".join(parcel.pieces)
                self.outbox.stored()
        return found


def test_a_file_is_taken_once_it_is_closed_and_there_is_room_and_again_only_if_it_changes(tmp_path):
    memory = Memory()
    watched = Watched(tmp_path, memory)
    with (tmp_path / "photo").open("wb", buffering=0) as file:
        file.write(b"half")
        assert watched.taken() == {}
        file.write(b" and half")
    assert watched.taken(room_bytes=3) == {}
    assert len(watched.complaints) == 1
    assert watched.taken() == {"photo": b"half and half"}
    assert Watched(tmp_path, memory).taken() == {}
    (tmp_path / "photo").write_bytes(b"another")
    assert watched.taken() == {"photo": b"another"}


def test_what_cannot_be_shared_is_named_once_and_a_link_is_not_followed(tmp_path):
    (outbox := tmp_path / "outbox").mkdir()
    (tmp_path / "keys").write_bytes(b"secret")
    (outbox / "link").symlink_to(tmp_path / "keys")
    (outbox / "folder").mkdir()
    os.mkfifo(outbox / "pipe")
    for name in "two\nlines", ".hidden", "empty":
        (outbox / name).touch()
    watched = Watched(outbox)
    assert watched.taken() == {"empty": b""}
    assert [text.split()[0] for text in watched.complaints] == ["'folder'", "'link'", "'pipe'", r"'two\nlines'"]


@settings(deadline=None, derandomize=True, max_examples=50)
@given(
    st.text(max_size=300) | st.sampled_from(["..", "../x", "a.jpg", "é" * 127]),
    st.lists(st.binary(max_size=2), max_size=5),
)
def test_every_content_is_kept_once_inside_the_inbox_whatever_its_name(tmp_path_factory, name, contents):
    folder = tmp_path_factory.mktemp("bundle")
    (inbox := folder / "inbox").mkdir()
    deliver(Inbox(inbox, folder / "spool", print), *(Parcel(0, name, len(each), [each]) for each in contents * 2))
    assert set(folder.rglob("*")) - set(inbox.iterdir()) == {inbox, folder / "spool"}
    assert sorted(path.read_bytes() for path in inbox.iterdir()) == sorted(set(contents))


def test_files_wait_for_an_inbox_that_is_away_and_cross_to_another_disk(tmp_path):
    complaints = []
    with tempfile.TemporaryDirectory(dir="/dev/shm") as stick:
        (tmp_path / "inbox").symlink_to(mounted := Path(stick, "mounted"))
        inbox = Inbox(tmp_path / "inbox", tmp_path / "spool", complaints.append)
        deliver(inbox, *(Parcel(0, name, 1, [name.encode()]) for name in "ab"))
        assert inbox.is_busy
        mounted.mkdir()
        deliver(inbox)
        assert {path.name: path.read_text() for path in mounted.iterdir()} == {"a": "a", "b": "b"}
    assert len(complaints) == 1


def test_a_log_that_a_crash_cut_short_loses_that_line_alone(tmp_path):
    entries = [Entry(1.8e9 + k, Event("model", 3, {"round": k}, bytes([k]))) for k in range(3)]
    reader = Reader(path := tmp_path / "logs" / "flight.jsonl")
    assert not list(reader.news())
    Logbook(path).write(entries[:2])
    path.write_bytes(path.read_bytes()[:-5])
    assert list(reader.news()) == entries[:1]
    Logbook(path).write(entries[2:])
    assert list(reader.news()) == entries[2:]
    path.write_bytes(path.read_bytes()[:9])
    Logbook(path).write(entries)
    assert list(Reader(path).news()) == entries


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.integers())
def test_a_journal_arrives_whole_through_loss_and_restarts_of_the_station(seed):
    chance = random.Random(seed)
    journal, journals, arrived = Journal(3, 5, chance.randbytes), Journals(4, 5, 0), []
    entries = [
        Entry(k, Event("file", 3, {"name": "x" * chance.randrange(900), "size": 1, "key": "a"})) for k in range(12)
    ]
    lies = [Event("spare", 2, {}), Event("picture", 3, {}), Event("notice", 3, {"text": "\x1b[2J"})]
    for entry in *(Entry(0, lie) for lie in lies), *entries:
        journal.add(entry)
    for now in range(1, 400):
        journals = Journals(4, 5, 0) if now < 20 and chance.random() < 0.1 else journals
        for frame in journal.due(now) * chance.randrange(3):
            arrived += journals.hear(now, 3, unwrap(frame).body)
        for frame in journals.due(now) * chance.randrange(2):
            journal.hear(unwrap(frame).body)
    assert sorted({entry.t: entry for entry in arrived}.values()) == entries
    assert not journal.due(1000)
