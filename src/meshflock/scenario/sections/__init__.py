"""The sections of a scenario file that have a module of their own. `scenario.settings` has the rest."""
