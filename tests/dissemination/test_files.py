import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meshflock.core.errors import BackendError
from meshflock.dissemination import files
from meshflock.dissemination.blocks import Kept
from meshflock.sim import block_store
from meshflock.sim.block_store import DiskStore


def split(name, pieces, payload_bytes, width, store):
    cutter = files.Cutter(name, payload_bytes, width, store)
    for piece in pieces:
        cutter.feed(piece)
    stored = cutter.finish(0)
    return stored[0].key, [kept.handle for kept in stored]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(max_size=20), st.lists(st.binary(max_size=400), max_size=6))
def test_a_file_comes_back_as_it_went_in_whatever_its_pieces(name, pieces):
    store, whole = DiskStore(), b"".join(pieces)
    key, handles = split(name, pieces, 50, 4, store)
    assert (key, handles) == split(name, [whole], 50, 4, store)
    assert sum(len(store.get(each)) for each in handles) == 50 * files.packet_count(name, len(whole), 50)
    assert files.Check(store, handles).passed(key) == (name, len(whole))
    assert b"".join(files.content(handles, store)) == whole


def test_any_changed_byte_of_hash_name_or_content_fails_the_check():
    store = DiskStore()
    key, handles = split("name", [bytes(range(154))], 50, 2, store)
    for place in range(200):
        block, spoilt = bytearray(store.get(handles[place // 100])), handles.copy()
        block[place % 100] ^= 1
        spoilt[place // 100] = store.put(bytes(block))
        with pytest.raises(files.CorruptFileError):
            files.Check(store, spoilt).passed(key)


def test_a_store_at_a_path_outlives_its_process_and_checks_its_version(tmp_path, monkeypatch):
    store = DiskStore(tmp_path / "blocks")
    kept = [Kept(row, key, 2, True, store.put(b"block")) for row in (3, 4) for key in (10, 11)]
    for each in kept:
        store.remember(each)
    store.forget(3, range(11, 12))
    store.commit()
    again = DiskStore(tmp_path / "blocks")
    assert again.recall(range(3, 4)) == kept[:1]
    assert again.get(kept[0].handle) == b"block"
    monkeypatch.setattr(block_store, "FORMAT", 2)
    with pytest.raises(BackendError, match="version 1"):
        DiskStore(tmp_path / "blocks")
