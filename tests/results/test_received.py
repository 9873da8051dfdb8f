from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from meshflock.core.errors import InputError
from meshflock.results.received import received_path

FOLDER = Path("received")


@pytest.mark.parametrize("name", ["4", "-1", "cf 2.0", "Drohne-ü", ".hidden"])
def test_an_ordinary_id_names_its_folder(name):
    assert received_path(FOLDER, name, "a tile.png") == FOLDER / name / "a tile.png"


@given(st.text("./\\%2EF a", min_size=1))
@example(".")
@example("..")
@example("%2E")
def test_every_id_has_a_folder_of_its_own_inside(name):
    top, own, _ = received_path(FOLDER, name, "tile.png").parts
    assert (top, unquote(own)) == ("received", name)
    assert own != ".."


@pytest.mark.parametrize("name", ["", ".", "..", "a/b", "/a", "a/", "../a", "a\0"])
def test_a_name_must_be_one_component(name):
    with pytest.raises(InputError, match="plain name"):
        received_path(FOLDER, "4", name)
