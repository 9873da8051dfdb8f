"""The keys of a scenario's `failsafes` section: what a deployed vehicle does by itself."""

from meshflock.scenario.fields import Section


class Failsafes(Section):
    pass
