"""The adaptation benchmark: what AdDiff-GT's meta-learned start saves, and how it fares under a mission's rules."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from plotly import graph_objects

from meshflock.core.arrays import Floats
from meshflock.core.progress import Progress, silent
from meshflock.core.stopwatch import Stopwatch
from meshflock.experiments.healing.trials import Design, problem_of
from meshflock.experiments.statistics import mean, ratio
from meshflock.experiments.study import Study, Table
from meshflock.healing.addiff.adaptation import Descent, Iterate
from meshflock.healing.addiff.planner import AdDiffGT, from_scratch, meta_adapted
from meshflock.healing.addiff.schedule import Schedule
from meshflock.healing.planning import checked_plan, plan_healing
from meshflock.healing.problem import Problem
from meshflock.safety.checker import Rules
from meshflock.scenario.formation import DEFAULT_SEPARATION_M, link_margin

EXCESSES = {"any plan": math.inf, "within 25%": 0.25, "within 10%": 0.1}
"""The qualities: by how much the longest flight may exceed the direct planner's."""
STAGES = {"every weight": (100, 0), "the output layer, from rest": (0, 300)}
"""The most steps on every weight, and on the output layer."""
PLANNERS = {"meta": meta_adapted, "random": from_scratch}
MISSION_RESOLUTION_M = 0.01


def study(design: Design, progress: Progress = silent) -> Study:
    """On the cases of the healing benchmark, at the design's one size."""
    (size,) = design.sizes
    problems = [
        problem_of(design.incident(size, damage, case)) for damage in design.damages for case in range(design.cases)
    ]
    AdDiffGT(schedule=Schedule(1e-3, 2, 2, 1, tolerance=-1.0))(problems[0])  # Loading code is not adapting.
    reached = {stage: _race(problems, stage, progress) for stage in STAGES}
    tables = [_times(reached), _in_missions(problems, progress)]
    return Study(f"Adapting AdDiff-GT to {size} UAVs", tables, [_figure(reached)])


def _race(problems: Sequence[Problem], stage: str, progress: Progress) -> Floats:
    """By start, case and quality: the step and the milliseconds at which it was reached, or NaN."""
    reached = np.full((len(PLANNERS), len(problems), len(EXCESSES), 2), np.nan)
    for case, problem in enumerate(problems):
        direct_m = plan_healing(problem, "direct").longest_m
        limits_m = [(1.0 + excess) * direct_m for excess in EXCESSES.values()]
        for start, planner in enumerate(PLANNERS.values()):
            healing = _healing_iterates(problem, planner, stage, min(limits_m))
            for quality, limit_m in enumerate(limits_m):
                if good := [iterate for iterate in healing if iterate.merit.flight_m <= limit_m]:
                    reached[start, case, quality] = good[0].step, 1000.0 * good[0].cpu_s
        progress(f"adapting {stage}", case + 1, len(problems))
    return reached


def _healing_iterates(problem: Problem, planner: AdDiffGT, stage: str, enough_m: float) -> list[Iterate]:
    network_steps, output_steps = STAGES[stage]
    schedule = planner.schedule._replace(network_steps=network_steps, output_steps=output_steps, rounds=1)
    iterates = Descent(problem, planner.start(problem), schedule).improvements(enough_m)
    return [iterate for iterate in iterates if iterate.merit.heals]


def _times(reached: dict[str, Floats]) -> Table:
    measures = [f"{start} {measure}" for measure in ("missed", "steps", "ms") for start in PLANNERS]
    table = Table(
        "Time to the same quality",
        ["adapting", "quality", "cases", *measures, "random over meta"],
        method="Processor time from the problem to the first connected iterate whose longest flight is within this "
        "share of the direct planner's, with no margin or separation. Adapting every weight is the paper's method, "
        "and each start has its own best rate. Means and 95% intervals are over the cases that both starts reached "
        f"in time: {', '.join(f'{sum(steps)} steps on {stage}' for stage, steps in STAGES.items())}.",
    )
    for stage, outcomes in reached.items():
        for quality, name in enumerate(EXCESSES):
            missed = np.isnan(outcomes[:, :, quality, 0])
            steps, milliseconds = outcomes[:, :, quality][:, ~missed.any(axis=0)].transpose(2, 0, 1)
            counts = missed.shape[1], *missed.sum(axis=1).tolist()
            means = [mean(each).value for each in (*steps, *milliseconds)]
            table.rows.append([stage, name, *counts, *means, ratio(milliseconds[1], milliseconds[0])])
    return table


def _figure(reached: dict[str, Floats]) -> graph_objects.Figure:
    figure = graph_objects.Figure()
    for stage, outcomes in reached.items():
        for start, milliseconds in zip(PLANNERS, np.sort(outcomes[:, :, -1, 1]), strict=True):
            shares = np.arange(1, len(milliseconds) + 1) / len(milliseconds)
            figure.add_scatter(x=milliseconds, y=shares, name=f"{start} start, {stage}", mode="lines", line_shape="hv")
    figure.update_xaxes(title="ms", type="log").update_yaxes(title="share of cases", range=[0, 1.02])
    figure.update_layout(title=f"Plans {[*EXCESSES][-1]} of the direct planner's", height=420)
    return figure


def _in_missions(problems: Sequence[Problem], progress: Progress) -> Table:
    plans, direct_m, seconds, sizes = [], [], [], []
    for problem in problems:
        asked = replace(
            problem,
            margin_m=link_margin(problem.goal_m, None),
            rules=Rules(DEFAULT_SEPARATION_M, problem.rules.floor_m, math.inf),
            resolution_m=MISSION_RESOLUTION_M,
        )
        with Stopwatch() as adapting:
            weights = meta_adapted.adapt(asked)
        plans.append(checked_plan(asked, meta_adapted.infer(asked, weights), "addiff-gt"))
        direct_m.append(plan_healing(asked, "direct").longest_m)
        seconds.append(adapting.seconds)
        sizes.append(len(weights))
        progress("under a mission's rules", len(plans), len(problems))
    own_m = [plan.longest_m if plan.margin_kept and not plan.repaired else np.nan for plan in plans]
    repaired = sum(plan.repaired for plan in plans)
    missed = int(np.isnan(own_m).sum()) - repaired
    return Table(
        "Under a mission's rules",
        ["cases", "repaired", "missed the margin", "flight over direct", "adapting s", "bytes", "most bytes"],
        [[len(plans), repaired, missed, ratio(own_m, direct_m), mean(seconds), mean(sizes).value, max(sizes)]],
        "The planner addiff-gt with the default margin and separation, the lost as obstacles, and legs on whole "
        "centimetres. Flights are the longest of each plan that the network itself got right.",
    )
