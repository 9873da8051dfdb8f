"""What commands share with a scenario's `radio` section. This imports no pydantic, so that they start quickly."""

FREE_SPACE = "free-space"
