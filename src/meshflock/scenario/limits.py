"""Bounds on users' input: far above real use, and low enough that a wrong file is refused at once."""

MAX_UAVS = 10_000
MAX_DEVICES = 1_000
MAX_ID_CHARACTERS = 64
# With its escapes and an ending, an id must fit in the name of a file.
MAX_ID_BYTES = 200
# Positions are later held as int32 centimetres, which reach 2.1e7 m.
MAX_COORDINATE_M = 1e6

MAX_WAYPOINTS = 5_000
MAX_CORNERS = 1_000
MAX_ZONES = 100
MAX_SWEPT_CORNERS = 200_000

MAX_TEXT_BYTES = 10_000_000
MAX_UNPACKED_BYTES = 25_000_000
MAX_SHEETS = 100
MAX_TABLE_LINES = 100_000
MAX_LINE_CHARACTERS = 100_000
MAX_DEPTH = 32
MAX_YAML_VALUES = 300_000
MAX_JSON_VALUES = 1_000_000

MAX_FILES = 10_000
MAX_FILE_BYTES = 1_000_000_000
MAX_SPREAD_BYTES = 10_000_000_000
MAX_NAME_BYTES = 255

MAX_EVENT_S = 7 * 86_400
MAX_TIME_LIMIT_S = 8 * 86_400
# Every UAV has two rows a second in tracks.csv, so this is some 16 GB.
MAX_UAV_SECONDS = 200_000_000
