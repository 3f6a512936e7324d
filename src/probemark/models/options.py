"""How a model is to be run. Flags and config keys take these names."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from probemark.errors import InputError

_CHOICES = {
    "precision": ("float32", "bfloat16", "float16"),
    "max_tokens_field": ("max_tokens", "max_completion_tokens"),
    "aggregation": ("simple", "first", "average", "max"),
    "offsets": ("characters", "utf16", "bytes"),
}


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Each back end reads the options that apply to it. None leaves the choice to the back end."""

    model_id: str | None = None
    device: str | int | None = None
    precision: str | None = None
    batch_size: int | None = None
    timeout: float | None = None
    concurrency: int | None = None
    retries: int | None = None
    aggregation: str | None = None

    # Generators
    base_url: str | None = field(default=None, repr=False)
    system_prompt: str | None = None
    short_answers: bool = False
    max_tokens: int | None = None
    max_tokens_field: str | None = None
    temperature: float | None = None
    top_p: float | None = None
    reasoning_effort: str | None = None
    # None unless the user gave one, since some services refuse the field.
    seed: int | None = None
    entity_types: tuple[str, ...] = ()

    # Web services
    request_field: str | None = field(default=None, repr=False)
    reply_field: str | None = None
    entity_fields: Mapping[str, str] | None = None
    headers: Mapping[str, str] | None = field(default=None, repr=False)
    offsets: str | None = None

    def __post_init__(self) -> None:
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
