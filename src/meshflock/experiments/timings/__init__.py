"""The parts of `meshflock bench`: each feature beside a limit that is measured in the same run."""

PARTS = (
    "start",
    "files",
    "healing",
    "policies",
    "relay",
    "coding",
    "missions",
    "ros",
    "results",
    "exports",
    "link",
    "sweeps",
    "training",
    "compiling",
)
"""Each is a module here, whose `features` yields its rows."""
