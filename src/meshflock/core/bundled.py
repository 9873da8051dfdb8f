"""Where the scenarios, models and worlds that come with meshflock are."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries a copy of the checkout's `config`, `models` and `worlds` folders inside the package.
_ROOT = _PACKAGE if (_PACKAGE / "config").is_dir() else _PACKAGE.parents[1]
CONFIG, MODELS, WORLDS = _ROOT / "config", _ROOT / "models", _ROOT / "worlds"
DEMO = CONFIG / "landslide" / "mission.yaml"
