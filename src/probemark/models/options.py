"""How a model is to be run. Flags and config keys take these names."""

from dataclasses import dataclass

from probemark.errors import InputError

PRECISIONS = ("float32", "bfloat16", "float16", "int8")


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Each back end reads the options that apply to it. None leaves the choice to the back end."""

    model_id: str | None = None
    device: str | int | None = None
    precision: str | None = None
    batch_size: int | None = None
    timeout: float | None = None
    concurrency: int | None = None
    base_url: str | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    entity_types: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        for name in ("batch_size", "timeout", "concurrency", "max_tokens"):
            value = getattr(self, name)
            if value is not None and not value > 0:
                raise InputError(f"{name} must be above 0, not {value}.")
        if self.precision not in (None, *PRECISIONS):
            raise InputError(f"precision must be one of {', '.join(PRECISIONS)}, not {self.precision!r}.")
