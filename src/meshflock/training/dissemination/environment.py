"""The paper's task as a PettingZoo parallel environment, for learners of one's own."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from meshflock.dissemination.episodes import Episodes
from meshflock.dissemination.local import SILENT, TABLE_ROWS
from meshflock.dissemination.observation import EDGE_FEATURES, OWN_FEATURES, ROW_FEATURES, observe
from meshflock.dissemination.payloads import Payload
from meshflock.training.dissemination.cases import RANGE_M, SPEED_M_S, paper_case
from meshflock.training.dissemination.rewards import MOST_SLOTS, rewards

ByAgent = dict[str, Any]
_OTHERS = TABLE_ROWS - 1


class DisseminationEnv(ParallelEnv):  # type: ignore[misc]
    """Action 0 listens, 1 sends to nobody in particular, and 2 + j addresses UAV j. All agents share one reward.

    An agent observes its table: `own` features, and for each other row its features, its UAV (`ids`, -1 where there is
    no row) and its parent (`parents`: 0 for the agent's own row, or 1 + the parent's place).
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "meshflock_dissemination_v0", "render_modes": []}
    render_mode = None

    def __init__(
        self,
        uavs: int = 20,
        packets: int = 10,
        payload: Payload = "bundle",
        range_m: float = RANGE_M,
        speed_m_s: float = SPEED_M_S,
        answers: bool = True,
    ) -> None:
        """With `answers` a step is a slot, in whose second phase those addressed answer. Without, it is a phase."""
        self._shape, self._payload, self._speed_m_s, self._answers = (
            (uavs, packets, range_m),
            payload,
            speed_m_s,
            answers,
        )
        self._draws = np.random.default_rng()
        self.possible_agents = [f"uav_{row}" for row in range(uavs)]
        self.agents: list[str] = []
        table: dict[str, spaces.Space[Any]] = {
            "own": spaces.Box(-np.inf, np.inf, (OWN_FEATURES,), np.float32),
            "others": spaces.Box(-np.inf, np.inf, (_OTHERS, ROW_FEATURES + EDGE_FEATURES), np.float32),
            "ids": spaces.Box(-1, uavs - 1, (_OTHERS,), np.int64),
            "parents": spaces.Box(0, _OTHERS, (_OTHERS,), np.int64),
        }
        self._observations = spaces.Dict(table)
        self._actions = {agent: spaces.Discrete(2 + uavs) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._observations

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._actions[agent]

    def reset(self, seed: int | None = None, options: ByAgent | None = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._draws = np.random.default_rng(seed)
        case = paper_case("training", int(self._draws.integers(2**62)), *self._shape)
        self._episodes, self.agents = Episodes([case], self._payload, self._speed_m_s), self.possible_agents.copy()
        return self._observe(), {agent: {} for agent in self.agents}

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        episodes, agents, before = self._episodes, self.agents, self._episodes.total
        everyone = np.arange(episodes.uavs)
        episodes.step(everyone, np.array([actions[agent] for agent in agents], np.int64) + SILENT)
        if self._answers:
            episodes.step(everyone, episodes.tables.answers(episodes.phase, everyone))
        reward = float(rewards(before, episodes.total, episodes.uavs * episodes.packets)[0])
        done = not episodes.running[0]
        cut_off = not done and episodes.phase >= 2 * MOST_SLOTS
        if done or cut_off:
            self.agents = []
        paid, ended, truncated = (dict.fromkeys(agents, each) for each in (reward, done, cut_off))
        return self._observe(), paid, ended, truncated, {agent: {} for agent in agents}

    def _observe(self) -> ByAgent:
        observations = {}
        for row, agent in enumerate(self.possible_agents):
            graph = observe(self._episodes.tables, self._episodes.phase, np.array([row]))
            spare = 0, _OTHERS - len(graph.ids)
            observations[agent] = {
                "own": graph.own[0],
                "others": np.pad(graph.others, (spare, (0, 0))),
                "ids": np.pad(graph.ids, spare, constant_values=-1),
                "parents": np.pad(graph.parents, spare),
            }
        return observations
