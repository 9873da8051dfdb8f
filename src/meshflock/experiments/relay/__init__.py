"""The benchmark of relay learning."""
