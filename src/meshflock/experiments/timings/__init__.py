"""The parts of `meshflock bench`: each feature beside a limit that is measured in the same run."""
