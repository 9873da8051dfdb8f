from setuptools import find_packages, setup

setup(
    name="meshflock_ros",
    version="0.2.0",
    license="Apache-2.0",
    packages=find_packages(),
    package_data={"meshflock_ros": ["loopback.xml", "py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/meshflock_ros"]),
        ("share/meshflock_ros", ["package.xml"]),
    ],
    entry_points={
        "meshflock.backends": [f"{name} = meshflock_ros.backend:{name.upper()}" for name in ("ros", "gazebo", "px4")]
    },
)
