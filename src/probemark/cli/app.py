"""The commands. Each is imported only when it is used, so that `--help` is quick."""

import threading
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from probemark import __version__

# Each command's function, and what it does.
COMMANDS = {
    "demo": ("run:demo", "Test a small real model on the built-in sample."),
    "run": ("run:main", "Test a model and save the results and a report."),
    "report": ("reports:report", "Write a report of one run, or of several side by side."),
    "compare": ("reports:compare", "Say whether run B is really worse than run A, or has drifted."),
    "sample": ("sample:main", "Pick the texts that are most worth labelling."),
    "repair": ("training:repair", "Repair a model that failed, and prove it on other text."),
    "augment": ("training:augment", "Write training data weighted toward a run's failed tests."),
    "generate": ("run:generate", "Write test cases to a file. No model is needed."),
    "inspect": ("inspect:main", "Show how a data file is read."),
    "list": ("listing:main", "List the tests and probes, or describe one."),
}
# Set when threads that a hung model started may keep the process from ending.
abandon_threads = threading.Event()


class _Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Flags under their headings, in the order in which the headings first come."""
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for each in self.get_params(ctx):
            if row := each.get_help_record(ctx):
                sections.setdefault(getattr(each, "rich_help_panel", None) or "Options", []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        target, text = COMMANDS[cmd_name]
        module, _, function = target.partition(":")
        one = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
        main = getattr(import_module(f"probemark.cli.{module}"), function)
        one.command(cmd_name, cls=_Command, help=main.__doc__ or text)(main)
        return typer.main.get_command(one)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, text) for name, (_, text) in COMMANDS.items()])


app = typer.Typer(
    cls=_Commands,
    help="Find where a language model fails, for whom, and how sure we are.",
    epilog="Exit status: 0 no test failed, 1 a test failed, 2 bad input, 3 the run is incomplete.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # importing Rich would slow --help down
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True)
def _root(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        print(f"probemark {__version__}")
        raise typer.Exit
