"""Prints the height of a box after it has fallen from 100 m for two seconds in Gazebo."""

from pathlib import Path

from gz.math7 import Pose3d
from gz.sim8 import Link, Model, TestFixture, World, world_entity

poses: list[Pose3d] = []


def look(info, ecm):
    box = Model(World(world_entity(ecm)).model_by_name(ecm, "box"))
    poses.append(Link(box.canonical_link(ecm)).world_pose(ecm))


fixture = TestFixture(str(Path(__file__).with_suffix(".sdf")))
fixture.on_post_update(look)
fixture.finalize()
fixture.server().run(True, 200, False)
print(poses[-1].pos().z())
