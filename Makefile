PYTHON ?= python3
PIXI := .pixi/tool/bin/pixi
FULL := .pixi/envs/default
ROS_PACKAGE := ros2_ws/src/meshflock_ros
MESSAGES := ros2_ws/src/meshflock_msgs tools/tf2_msgs

# pixi compiles no bytecode as it installs, so without this every process would compile every import anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint full
.NOTPARALLEL:

demo: .venv/.installed
	@.venv/bin/meshflock demo

# More workers than two cores, since many tests wait for a flight in real time.
test: lint
	$(PIXI) run --as-is pytest --numprocesses 3 --dist worksteal

lint: full
	$(PIXI) run --as-is ruff check
	$(PIXI) run --as-is ruff format --check
	$(PIXI) run --as-is mypy src $(ROS_PACKAGE)/meshflock_ros
	$(PIXI) run --as-is lint-imports

full: $(FULL)/.messages

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	@touch $@

$(PIXI): tools/install_pixi.py
	$(PYTHON) -m venv .pixi/rattler
	.pixi/rattler/bin/pip install --quiet py-rattler==0.30.0
	.pixi/rattler/bin/python $< .pixi/tool
	@touch $@

$(FULL)/.installed: $(PIXI) pixi.toml tools/conda_pypi_map.json pyproject.toml $(ROS_PACKAGE)/setup.py
	$(PIXI) install
	@touch $@

# The folders are listed too, so that removing a message counts as a change.
$(FULL)/.messages: $(FULL)/.installed tools/build_messages.sh $(shell find $(MESSAGES))
	$(PIXI) run --as-is bash tools/build_messages.sh
	@touch $@
