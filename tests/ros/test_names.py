from hypothesis import example, given
from hypothesis import strategies as st

from meshflock.scenario.limits import MAX_ID_CHARACTERS
from needs import need_module

need_module("rclpy")

from rclpy.validate_namespace import validate_namespace

from meshflock.results.ros_names import vehicle_namespace


def test_a_plain_id_keeps_its_spelling():
    assert [vehicle_namespace(5, name) for name in ("17", "cf_2")] == ["uav_17", "uav_cf_2"]


@given(st.lists(st.text(max_size=MAX_ID_CHARACTERS) | st.text("1a_-/", max_size=3), unique=True))
@example(["a-b", "a_b", "a b", "0_a_b", "é", "è", "x" * MAX_ID_CHARACTERS])
def test_any_ids_get_valid_namespaces_of_their_own(ids):
    namespaces = {vehicle_namespace(row, name) for row, name in enumerate(ids)}
    assert len(namespaces) == len(ids)
    for namespace in namespaces:
        validate_namespace(f"/{namespace}")
