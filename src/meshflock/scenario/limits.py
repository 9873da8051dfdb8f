"""Bounds on users' input: far above real use, and low enough that a wrong file is refused at once."""

MAX_UAVS = 10_000
MAX_DEVICES = 1_000
MAX_ID_CHARACTERS = 64
# Positions are later held as int32 centimetres, which reach 2.1e7 m.
MAX_COORDINATE_M = 1e6

MAX_TEXT_BYTES = 10_000_000
MAX_TABLE_LINES = 100_000
MAX_LINE_CHARACTERS = 100_000
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 300_000

MAX_FILES = 10_000
MAX_FILE_BYTES = 1_000_000_000
MAX_NAME_BYTES = 255

MAX_EVENT_S = 7 * 86_400
MAX_TIME_LIMIT_S = 8 * 86_400
