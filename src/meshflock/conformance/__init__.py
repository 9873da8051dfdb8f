"""Checks that a plug-in keeps its contract. `api.check` is what `meshflock conform` and a package's own tests call."""
