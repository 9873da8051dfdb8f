"""The programs of a UAV, the station and a ground device, and the bundles that they run from."""
