"""How a model is to be run. Flags and config keys take these names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BeforeValidator

from probemark.errors import InputError
from probemark.settings import Flag

_CHOICES = {
    "precision": ("float32", "bfloat16", "float16"),
    "max_tokens_field": ("max_tokens", "max_completion_tokens"),
    "aggregation": ("simple", "first", "average", "max"),
    "reply_offsets": ("characters", "utf16", "bytes", "graphemes"),
}


def _paths(given: object) -> object:
    if isinstance(given, Mapping):
        return [f"{name}={path}" for name, path in given.items()]
    return [given] if isinstance(given, str) else given


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Each back end reads the options that apply to it. None leaves the choice to the back end."""

    model_id: Annotated[
        str | None,
        Flag("Name this version of a function, service or LLM, so that its answers are cached.", "ID"),
    ] = None
    reuse_answers: Annotated[
        bool,
        Flag("Reuse the answers saved under this name and address. You vouch that it is the same model."),
    ] = False
    device: Annotated[
        str | int | None, Flag("cpu, cuda, cuda:N or mps. By default the fastest present.", "NAME")
    ] = None
    precision: Annotated[
        str | None, Flag("float32, bfloat16 or float16. This changes the model under test.", "NAME")
    ] = None
    batch_size: Annotated[int | None, Flag("The most inputs in one call.", "N")] = None
    timeout: Annotated[float | None, Flag("Give up on a call after this long.", "SECONDS")] = None
    concurrency: Annotated[int | None, Flag("Requests in flight to a service.", "N")] = None
    retries: Annotated[int | None, Flag("Further tries of a request that failed.", "N")] = None
    aggregation: Annotated[
        str | None,
        Flag("Join pieces as a transformers pipeline does: simple, first, average or max.", "NAME"),
    ] = None
    stride: Annotated[
        int | None, Flag("With --aggregation: read long text in windows that overlap by N pieces.", "N")
    ] = None
    # Set by the run under --match masked, where no character may be added to a mask.
    masked: bool = False
    # Set by the redaction task, where a string from the model is the redacted text.
    redacts: bool = False
    # Set by the run, for a model that must be told.
    data_language: str | None = None

    # Generators
    base_url: Annotated[
        str | None, Flag("The address of an OpenAI- or Anthropic-compatible server.", "URL")
    ] = field(default=None, repr=False)
    system_prompt: Annotated[str | None, Flag("A generator's system prompt.", "TEXT")] = None
    prompt: Annotated[
        str | None, Flag("An LLM's prompt for classification or redaction, with {text} in it.", "FILE")
    ] = None
    short_answers: Annotated[bool, Flag("Ask closed questions for a few tokens first.")] = False
    max_tokens: Annotated[int | None, Flag("The longest answer of a generator.", "N")] = None
    max_tokens_field: Annotated[
        str | None, Flag("Send that as max_tokens or as max_completion_tokens.", "NAME")
    ] = None
    temperature: Annotated[float | None, Flag("A generator's sampling temperature.", "T")] = None
    top_p: Annotated[float | None, Flag("A generator's nucleus sampling mass.", "P")] = None
    reasoning_effort: Annotated[str | None, Flag("For OpenAI's reasoning models.", "LEVEL")] = None
    # None unless the user gave one, since some services refuse the field.
    seed: int | None = None
    entity_types: tuple[str, ...] = ()

    # Web services
    request_field: Annotated[
        str | None, Flag("The field of an HTTP request that holds the text.", "NAME")
    ] = field(default=None, repr=False)
    reply_field: Annotated[
        list[str],
        BeforeValidator(_paths),
        Flag("The JMESPath of a reply's answer or, with a NAME, of an entity's field.", "[NAME=]PATH"),
    ] = field(default_factory=list)
    entity_fields: Mapping[str, str] | None = None
    headers: Annotated[
        Mapping[str, str] | None,
        Flag("A header for any service. ${NAME} is read from the environment.", "'NAME: VALUE'", "header"),
    ] = field(default=None, repr=False)
    reply_offsets: Annotated[
        str | None, Flag("What a service's offsets count: characters, utf16, bytes or graphemes.", "UNIT")
    ] = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "reply_field", _paths(self.reply_field))
        for name in ("batch_size", "timeout", "concurrency", "max_tokens"):
            value = getattr(self, name)
            if value is not None and not value > 0:
                raise InputError(f"{name} must be above 0, not {value}")
        for name in ("retries", "temperature", "top_p"):
            value = getattr(self, name)
            if value is not None and not value >= 0:
                raise InputError(f"{name} must be 0 or more, not {value}")
        for name, choices in _CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
