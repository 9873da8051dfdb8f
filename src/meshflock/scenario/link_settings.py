"""The keys of a scenario's `link` section: how deployed programs reach each other."""

from meshflock.scenario.fields import Section


class Link(Section):
    pass
