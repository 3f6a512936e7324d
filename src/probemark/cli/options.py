"""Groups of flags that several commands share. Each flag is named after the option that it sets."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import typer

from probemark.cli.messages import status_of


class Flag(NamedTuple):
    name: str
    kind: Any
    help: str
    metavar: str | None = None


READING = (
    Flag("format", str, "Such as conll, csv, jsonl, brat, pubtator, text or huggingface.", "NAME"),
    Flag("encoding", str, "The text encoding, such as cp1251.", "NAME"),
    Flag("delimiter", str, "What separates columns: a character, tab or space.", "CHAR"),
    Flag("text_column", str, "The column of tokens or text, by name or by number from 1.", "COLUMN"),
    Flag("tag_column", str, "The column of tags or spans.", "COLUMN"),
    Flag("sentence_column", str, "The column that says which sentence a token is in.", "COLUMN"),
    Flag("group_column", str, "A column of groups for fairness tests, in place of guessed gender.", "COLUMN"),
    Flag("tag_names", str, "The names of integer tags, in order.", "O,B-PER,..."),
    Flag("scheme", str, "Read tags strictly in this scheme, such as IOB2.", "NAME"),
    Flag("split", str, "A Hugging Face dataset's split.", "NAME"),
    Flag("subset", str, "A Hugging Face dataset's configuration.", "NAME"),
    Flag("sheet", str, "A workbook's sheet.", "NAME"),
    Flag("language", str, "The data's language, such as en or de.", "CODE"),
    Flag(
        "offsets",
        str,
        "What a service's offsets count, or else the data's, such as utf16 or bytes.",
        "UNIT",
    ),
    Flag("raw_text", bool, "Test a CoNLL file's `# text =` lines, not its tokens."),
    Flag("doc_wise", bool, "One text per document, not per sentence."),
    Flag("skip_bad_rows", bool, "Leave out bad rows and count them, instead of stopping."),
    Flag("keep_misaligned", bool, "Keep gold spans that end inside a word."),
)
MODEL = (
    Flag("model_id", str, "Name this version of a function or URL, so that its answers are cached.", "ID"),
    Flag("device", str, "cpu, cuda, cuda:N or mps. By default the fastest present.", "NAME"),
    Flag("precision", str, "float32, bfloat16 or float16. This changes the model under test.", "NAME"),
    Flag(
        "aggregation",
        str,
        "Join pieces as a transformers pipeline does: simple, first, average or max.",
        "NAME",
    ),
    Flag("batch_size", int, "The most inputs in one call.", "N"),
    Flag("timeout", float, "Give up on a call after this long.", "SECONDS"),
    Flag("concurrency", int, "Requests in flight to a service.", "N"),
    Flag("retries", int, "Further tries of a request that failed.", "N"),
    Flag("base_url", str, "The address of an OpenAI- or Anthropic-compatible server.", "URL"),
    Flag("system_prompt", str, "A generator's system prompt.", "TEXT"),
    Flag("short_answers", bool, "Ask closed questions for a few tokens first."),
    Flag("max_tokens", int, "The longest answer of a generator.", "N"),
    Flag("max_tokens_field", str, "Send that as max_tokens or as max_completion_tokens.", "NAME"),
    Flag("temperature", float, "A generator's sampling temperature.", "T"),
    Flag("top_p", float, "A generator's nucleus sampling mass.", "P"),
    Flag("reasoning_effort", str, "For OpenAI's reasoning models.", "LEVEL"),
    Flag("request_field", str, "The field of an HTTP request that holds the text.", "NAME"),
    Flag("reply_field", str, "The field of its reply that holds the entities or the answer.", "NAME"),
    Flag(
        "header",
        list[str],
        "A header for any service. ${NAME} is read from the environment.",
        "'NAME: VALUE'",
    ),
)
_GROUPS = {"reading": READING, "calling": MODEL}


def command(function: Callable[..., int]) -> Callable[..., None]:
    """Make a Typer command of a function that returns its exit status.

    An argument named `reading` or `calling` becomes that group's flags, and receives those given.
    """
    signature = inspect.signature(function)
    groups = {name: group for name, group in _GROUPS.items() if name in signature.parameters}
    parameters = [parameter for name, parameter in signature.parameters.items() if name not in groups]
    parameters += [_parameter(flag) for flags in groups.values() for flag in flags]

    @functools.wraps(function, assigned=("__name__", "__doc__"))
    def run(**arguments: Any) -> None:
        for name, flags in groups.items():
            values = {flag.name: arguments.pop(flag.name) for flag in flags}
            arguments[name] = {
                key: value for key, value in values.items() if value is not None and value is not False
            }
        try:
            status = function(**arguments)
        except (Exception, KeyboardInterrupt) as error:
            status = status_of(error)
        raise typer.Exit(status)

    vars(run).update(__signature__=signature.replace(parameters=parameters))
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(flag: Flag) -> inspect.Parameter:
    name = f"--{flag.name.replace('_', '-')}"
    option = typer.Option(name, help=flag.help, metavar=flag.metavar, show_default=False)
    kind, default = (bool, False) if flag.kind is bool else (flag.kind | None, None)
    return inspect.Parameter(
        flag.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )
