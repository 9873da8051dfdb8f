"""The lock-step world, and the embedded back end that runs it in one process."""
