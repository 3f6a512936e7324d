"""The commands and their flags."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from probemark.cli.options import command

app = typer.Typer(
    help="Find where a language model fails, for whom, and how sure we are.",
    epilog="Exit status: 0 no test failed, 1 a test failed, 2 bad input, 3 the model or the run broke.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # importing Rich would slow --help down
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
Flags = dict[str, Any]
ConfigFile = Annotated[Path | None, Argument(metavar="[CONFIG.yaml]", help="Tests and their settings.")]
Data = Annotated[str | None, Option(metavar="PATH", help="A data file, a saved dataset or a hub id.")]
Tests = Annotated[
    list[str] | None, Option(metavar="A,B", help="Tests, categories or probes; see `probemark list`.")
]
Seed = Annotated[int | None, Option(metavar="N", help="Seeds the cases and the sample. [default: 0]")]
Limit = Annotated[int | None, Option(min=1, metavar="N", help="Test a sample of N sentences or items.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"probemark {version('probemark')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
@command
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where to save the run.")] = Path("probemark-demo"),
) -> int:
    """Test a small real model on the built-in sample."""
    from probemark.cli.run import run_demo

    return run_demo(out)


@app.command()
@command
def run(
    config: ConfigFile = None,
    *,
    model: Annotated[
        str | None,
        Option(
            metavar="SPEC",
            help="hf:NAME, spacy:NAME, presidio:NAME, gliner:NAME, python:FILE.py:FUNCTION, a URL, "
            "openai:NAME or anthropic:NAME.",
        ),
    ] = None,
    data: Data = None,
    tests: Tests = None,
    task: Annotated[str | None, Option(metavar="NAME", help="ner or probes. Test names imply it.")] = None,
    cases: Annotated[Path | None, Option(metavar="FILE", help="Run the cases in this file.")] = None,
    seed: Seed = None,
    limit: Limit = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where to save the run.")] = Path("probemark-run"),
    no_cache: Annotated[bool, Option("--no-cache", help="Neither reuse nor keep answers.")] = False,
    strict: Annotated[bool, Option("--strict", help="Fail a test that has no data.")] = False,
    min_mark: Annotated[
        str | None, Option(metavar="A|B|C", help="Fail any result that may be worse.")
    ] = None,
    fail_on: Annotated[
        str | None,
        Option(
            metavar="RULE",
            help="What gives exit 1: value (any failure; the default), decided or unproven.",
        ),
    ] = None,
    match: Annotated[
        str | None,
        Option(
            metavar="RULE", help="When an entity counts as found: exact (the default), overlap or masked."
        ),
    ] = None,
    confidence: Annotated[
        float | None, Option(metavar="X", help="Leave out predictions that are less confident.")
    ] = None,
    train: Annotated[
        str | None,
        Option(metavar="PATH", help="The model's training data, to tell seen from unseen entities."),
    ] = None,
    shrink: Annotated[
        int | None, Option(min=0, metavar="N", help="Failures of each test to shrink. [default: 3]")
    ] = None,
    until_decided: Annotated[
        bool, Option("--until-decided", help="Stop each test once it is settled.")
    ] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the model on this Dask cluster.")
    ] = None,
    workers: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Processes for the model. spaCy and Presidio take every core."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the calls and tokens needed, and stop.")
    ] = False,
    open_data_only: Annotated[
        bool, Option("--open-data-only", help="Leave out probes whose data has restricted terms.")
    ] = False,
    reading: Flags,
    calling: Flags,
) -> int:
    """Test a model and save the results and a report."""
    flags = dict(locals())
    from probemark.cli.run import run_tests

    return run_tests(**flags)


@app.command()
@command
def generate(
    config: ConfigFile = None,
    *,
    data: Data = None,
    tests: Tests = None,
    seed: Seed = None,
    limit: Limit = None,
    out: Annotated[Path, Option(metavar="FILE.jsonl", help="The case file to write.")],
    reading: Flags,
) -> int:
    """Write test cases to a file. No model is needed."""
    flags = dict(locals())
    from probemark.cli.run import generate_cases

    return generate_cases(**flags)


@app.command()
@command
def inspect(path: Annotated[str, Argument(metavar="PATH")], *, as_json: Json = False, reading: Flags) -> int:
    """Show how a data file is read."""
    from probemark.cli.inspect import inspect_data
    from probemark.data import ReadOptions

    return inspect_data(path, ReadOptions(**reading), as_json)


@app.command("list")
@command
def list_(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="A test, probe or category.")] = None,
    as_json: Json = False,
) -> int:
    """List the tests and probes, or describe one."""
    from probemark.cli.listing import list_tests

    return list_tests(name, as_json)


@app.command()
@command
def report(
    runs: Annotated[
        list[Path], Argument(metavar="DIR...", help="Saved runs, or GenderBench's harness logs.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Ends in .html, .md, .xml, .csv, .xlsx or .json.")],
) -> int:
    """Write a report of one run, or of several side by side."""
    from probemark.cli.report import make_report

    return make_report(runs, out)


@app.command()
@command
def compare(
    a: Annotated[Path, Argument(metavar="DIR_A", help="The run to compare against.")],
    b: Annotated[Path, Argument(metavar="DIR_B", help="The new run.")],
    as_json: Json = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the comparison to this file.")
    ] = None,
    tolerance: Annotated[
        float | None, Option(metavar="X", help="Allow a measure to be this much worse. [default: 0]")
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="MEASURE,...", help="Judge only these tests, metrics or categories.")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Take tolerance and only from this config.")
    ] = None,
) -> int:
    """Say whether run B is really worse than run A."""
    from probemark.cli.compare import compare_runs

    return compare_runs(a, b, as_json, out, config, tolerance=tolerance, only=only or None)


@app.command()
@command
def augment(
    run: Annotated[Path, Argument(metavar="DIR", help="A saved run.")],
    *,
    data: Annotated[str, Option(metavar="TRAIN", help="The training data.")],
    out: Annotated[Path, Option(metavar="FILE", help="The training data to write.")],
    mode: Annotated[
        str,
        Option(metavar="NAME", help="add (originals and new rows), inplace or transformed (new rows only)."),
    ] = "add",
    seed: Annotated[int, Option(metavar="N", help="Seeds the new rows.")] = 0,
    template: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Fill slots such as {PER}, instead of perturbing.")
    ] = None,
    reading: Flags,
) -> int:
    """Write training data weighted toward a run's failed tests."""
    from probemark.cli.augment import augment_data

    return augment_data(run, data, out, reading, mode, seed, template or ())
