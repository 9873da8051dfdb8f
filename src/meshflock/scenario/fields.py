"""The kinds of value that a scenario file holds, and what all its sections share."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from meshflock.core.errors import did_you_mean
from meshflock.scenario.limits import MAX_COORDINATE_M, MAX_EVENT_S, MAX_UAVS
from meshflock.scenario.points import id_problem


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"this should be a number, not {value}.")
    return value


def _valid_id(name: str) -> str:
    if problem := id_problem(name):
        raise ValueError(problem)
    return name


def _valid_path(path: Path) -> Path:
    if "\0" in str(path):
        raise ValueError("a path cannot hold the character \\0. Put it in single quotes.")
    return path


Number = Annotated[float, BeforeValidator(_refuse_boolean)]
Whole = Annotated[int, BeforeValidator(_refuse_boolean)]
FirstFormat = Annotated[Literal[1], BeforeValidator(lambda written: 1 if written == "1" else written)]
Seed = Annotated[Whole, Field(ge=0, lt=2**63)]
Count = Annotated[Whole, Field(ge=1, le=MAX_UAVS)]
Positive = Annotated[Number, Field(gt=0, le=MAX_COORDINATE_M)]
NonNegative = Annotated[Number, Field(ge=0, le=MAX_COORDINATE_M)]
Speed = Annotated[Number, Field(ge=0.01, le=1000)]
BitRate = Annotated[Number, Field(ge=1000, le=1e11)]
Time = Annotated[Number, Field(ge=0, le=MAX_EVENT_S)]
Coordinate = Annotated[Number, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
# Wider than a coordinate, since the default ceiling lies above the highest UAV.
Height = Annotated[Number, Field(ge=-MAX_COORDINATE_M, le=10 * MAX_COORDINATE_M)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Wall = tuple[Coordinate, Coordinate, Coordinate, Coordinate]
Id = Annotated[str, AfterValidator(_valid_id)]
FilePath = Annotated[Path, AfterValidator(_valid_path)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        protected_namespaces=(),  # Before 2.10, pydantic warns of a key such as `model_parameters`.
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys_without_empty_sections(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        fields = cls.model_fields
        for before, key in pairwise([None, *written]):
            if key not in fields:
                cure = did_you_mean(str(key), fields)
                if before and written[key] is None and isinstance(value := written[before], str):
                    if get_origin(fields[before].annotation) is tuple:
                        cure = f"Inside braces a comma ends a value. Write the list as `{before}: [{value}, {key}]`."
                    elif str(key).isdecimal():
                        cure = f"Inside braces a comma ends a value. Write a decimal as `{before}: {value}.{key}`."
                context = {"key": str(key), "cure": cure}
                raise PydanticCustomError("unknown_key", "unknown key '{key}'. {cure}", context)
        # A number left blank stays, and is refused: it is more likely forgotten than meant as the default.
        return {
            key: value
            for key, value in written.items()
            if value is not None or not (isinstance(fields[key].default, Section) or fields[key].default in ((), {}))
        }
