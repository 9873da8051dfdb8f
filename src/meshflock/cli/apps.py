"""The command line's groups. Each subject's module adds its commands to them."""

import typer

app = typer.Typer(
    help="Keep a UAV swarm's own radio network working: spread data, heal splits and relay learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
bench = typer.Typer()
train = typer.Typer(help="Train a network. A run that was stopped resumes from its folder.", no_args_is_help=True)
app.add_typer(bench, name="bench")
app.add_typer(train, name="train")
