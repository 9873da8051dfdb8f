"""What the user may set through the environment."""

import os
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from meshflock.core.errors import InputError


class Options(BaseModel):
    domain_id: Annotated[int | None, Field(alias="ROS_DOMAIN_ID", ge=0, le=232)] = None
    network: Annotated[bool, Field(alias="MESHFLOCK_ROS_NETWORK")] = False
    swarm_processes: Annotated[int, Field(alias="MESHFLOCK_ROS_SWARM_PROCESSES", ge=1, le=100)] = 1
    timeout_s: Annotated[float, Field(alias="MESHFLOCK_ROS_TIMEOUT_S", gt=0)] = 120.0


def read_options() -> Options:
    try:
        return Options.model_validate({name: value for name, value in os.environ.items() if value})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"the environment variable {problem['loc'][0]} is {problem['input']!r}. {problem['msg']}."
        ) from None
