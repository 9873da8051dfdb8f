"""The shipped methods against the paper's baselines: hovering, and over the parameters of its figures 7 to 9."""

from meshflock.core import plugins
from meshflock.experiments.dissemination.plots import boxes, compare, lines
from meshflock.experiments.dissemination.trials import BASELINES, BOUND, ORACLE, Setting, Trials
from meshflock.experiments.statistics import ratio
from meshflock.experiments.study import Study, Table
from meshflock.training.dissemination.cases import SPEED_M_S

PAPER = Setting(20, 10, speed_m_s=SPEED_M_S)
_RANGES_M, _SPEEDS_M_S, _PACKETS = (250, 350, 500, 750, 1000), (3, 10, 20, 30), (5, 10, 15, 20)


def by_size(sizes: list[int]) -> dict[float, Setting]:
    return {uavs: PAPER._replace(uavs=uavs, packets=5) for uavs in sizes}


def hovering(trials: Trials, study: Study, sizes: list[int]) -> None:
    shapes = [Setting(uavs, 10 if uavs == 20 else 5) for uavs in sizes if uavs in (20, 40, 80)] or [
        Setting(sizes[0], 5)
    ]
    bundle = {f"{each.uavs} UAVs, {each.packets} packets": each for each in shapes}
    coded = {name: each._replace(payload="coded") for name, each in bundle.items()}
    added = plugins.added("policies", lambda name: [trials.slots(name, each) for each in (*shapes, *coded.values())])
    methods = [*BASELINES, "turns", "gnn", "schedule", *added, ORACLE, BOUND]
    study.tables.append(compare(trials, "Hovering, bundle payload", [*methods[:4], "gnn-paper", *methods[4:]], bundle))
    study.tables.append(compare(trials, "Hovering, coded payload", methods, coded))
    best = [trials.slots(trials.best_baseline(each), each) for each in shapes]
    lead = Table("Lead over the best baseline with the bundle payload", ["method", *bundle])
    lead.method = "The baseline's mean slots over the method's, on the runs that both finished."
    for method, settings in ("gnn", bundle), ("schedule", bundle), ("schedule", coded), (ORACLE, bundle):
        slots = [trials.slots(method, each) for each in settings.values()]
        lead.rows.append([f"{method}, {'coded' if settings is coded else 'bundle'}", *map(ratio, best, slots)])
    study.tables.append(lead)
    _by_channel_model(trials, study, ["turns", "gnn", "schedule", *added], shapes[0])


def _by_channel_model(trials: Trials, study: Study, methods: list[str], setting: Setting) -> None:
    if added := plugins.added("channel_models", lambda name: trials.slots("turns", setting._replace(radio_model=name))):
        settings = {name: setting._replace(radio_model=name) for name in (setting.radio_model, *added)}
        title = f"By channel model: {setting.uavs} UAVs, {setting.packets} packets"
        study.tables.append(compare(trials, title, methods, settings))


def moving(trials: Trials, study: Study, sizes: list[int]) -> None:
    by_range: dict[float, Setting] = {each: PAPER._replace(range_m=float(each)) for each in _RANGES_M}
    runs = {f"{each:g} m": ("gnn", setting) for each, setting in by_range.items()}
    study.figures.append(boxes(trials, "Figure 7a. The GNN by range: 20 UAVs, 10 packets", "range", runs))
    sweeps: list[tuple[str, str, dict[float, Setting]]] = [
        ("Figure 7b. By range: 20 UAVs, 10 packets", "m", by_range),
        (
            "Figure 8. By speed: 40 UAVs, 5 packets",
            "m/s",
            {each: Setting(40, 5, "bundle", each) for each in _SPEEDS_M_S},
        ),
        ("Figure 9a. By size: 5 packets", "UAVs", by_size(sizes)),
        ("Figure 9b. By packets: 20 UAVs", "packets", {each: PAPER._replace(packets=each) for each in _PACKETS}),
    ]
    for title, across, settings in sweeps:
        table, figure = lines(trials, title, across, [*BASELINES, "turns", "gnn"], settings)
        study.tables.append(table)
        study.figures.append(figure)


def tunings(trials: Trials) -> Table:
    table = Table("Tuning of the baselines", ["method", "UAVs", "payload", "range", "chance", "quiet when empty"])
    table.method = "The best on formations of their own. The chance is a multiple of the method's default."
    for (method, setting), (factor, quiet) in sorted(trials.tunings.items()):
        table.rows.append([method, setting.uavs, setting.payload, setting.range_m, factor, "yes" if quiet else "no"])
    return table
