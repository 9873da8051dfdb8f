"""Networks trained on one small budget: the paper's figures 5, 6 and 10, and what each stage of training gives."""

from collections.abc import Sequence
from dataclasses import replace

from meshflock.experiments.dissemination.comparison import PAPER, by_size
from meshflock.experiments.dissemination.plots import blank, boxes, compare, lines
from meshflock.experiments.dissemination.trials import BASELINES, Trials
from meshflock.experiments.statistics import mean
from meshflock.experiments.study import Study
from meshflock.training.dissemination.export import as_policy
from meshflock.training.dissemination.settings import FIELD, Settings
from meshflock.training.dissemination.trainer import Trainer

_EPISODES = 16
_PLAIN = "no graph network"


def _train(trials: Trials, name: str, settings: Settings) -> list[float]:
    """Enters the policy in the trials before, during and after its training. Returns each round's mean reward."""
    trainer, rounds, rewards = Trainer(settings), settings.imitation_rounds + settings.ppo_rounds, []
    for number in range(rounds):
        if settings.field == FIELD and settings.imitation_rounds and number in (0, settings.imitation_rounds):
            trials.policies[f"{name}, {'imitation alone' if number else 'untrained'}"] = as_policy(trainer.actor)
        trials.progress(f"Training {name}", number, rounds)
        rewards.append(trainer.round(number)["reward"])
    trials.progress(f"Training {name}", rounds, rounds)
    trials.policies[name] = as_policy(trainer.actor)
    return rewards


def ablation(trials: Trials, study: Study, sizes: list[int], fields: Sequence[int], rounds: int) -> None:
    budget = Settings(rounds, rounds, _EPISODES, varied=False)
    by_field = {f"field {field}": replace(budget, field=field) for field in sorted({*fields, FIELD})}
    usual, before = f"field {FIELD}", set(trials.policies)
    others = {
        f"{usual}, PPO alone": replace(budget, imitation_rounds=0, ppo_rounds=2 * rounds),
        _PLAIN: replace(budget, field=None),
    }
    curves = blank(f"Figure 5. Training; PPO starts at episode {rounds * _EPISODES}", "episodes", "cumulative reward")
    for name, settings in (by_field | others).items():
        rewards = _train(trials, name, settings)
        curves.add_scatter(x=[_EPISODES * number for number in range(len(rewards))], y=rewards, name=name)
    names = sorted(set(trials.policies) - before)
    settings_shown = {"hovering": PAPER._replace(speed_m_s=0.0), "moving": PAPER}
    table = compare(trials, "Ablation: 20 UAVs, 10 packets", [*names, "gnn"], settings_shown)
    table.method += f" All but the shipped gnn had {2 * rounds} rounds of {_EPISODES} episodes, half of them imitation."
    spread = boxes(trials, "Figure 6a. By receptive field", "network", {name: (name, PAPER) for name in by_field})
    means, shown = blank("Figure 6b. Against the baselines", "method"), [*by_field, *BASELINES]
    means.add_bar(x=shown, y=[mean(trials.slots(name, PAPER)).value for name in shown])
    plain, plot = lines(
        trials, "Figure 10. With and without the graph: 5 packets", "UAVs", [usual, _PLAIN], by_size(sizes)
    )
    study.tables += [table, plain]
    study.figures += [curves, spread, means, plot]
