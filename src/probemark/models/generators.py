"""Text generators, as models for the engine."""

from probemark.llm.reply import Reply
from probemark.models.base import Model
from probemark.models.generation import DEFAULT_MAX_TOKENS
from probemark.models.huggingface.checkpoints import Checkpoint
from probemark.models.huggingface.generator import LocalModel, TransformersGenerator
from probemark.models.options import ModelOptions
from probemark.models.python.generator import PythonGenerator
from probemark.models.python.targets import ObjectTarget, find_target
from probemark.models.web.api import DEFAULT_TIMEOUT, ApiModel, AsyncApiGenerator
from probemark.models.web.sdks import AnthropicAsyncApiGenerator, OpenAiAsyncApiGenerator, SdkGenerator

DEFAULT_CONCURRENCY = 4
DEFAULT_RETRIES = 5
_SDKS: dict[str, type[SdkGenerator]] = {
    "openai": OpenAiAsyncApiGenerator,
    "anthropic": AnthropicAsyncApiGenerator,
}


def build(generator: object, options: ModelOptions) -> Model[Reply]:
    """The adapter for a spec, a function, or an object with `generate(texts)`. Nothing is loaded."""
    if isinstance(generator, str):
        generator = _from_spec(generator, options)
    if isinstance(generator, Model):
        return generator
    if isinstance(generator, TransformersGenerator) and _keeps(generator, TransformersGenerator, "generate"):
        return generator._model
    if isinstance(generator, AsyncApiGenerator) and _keeps(
        generator, AsyncApiGenerator, "generate", "async_generate"
    ):
        return ApiModel(generator)
    return PythonGenerator(ObjectTarget(generator), options)


def _keeps(generator: object, base: type, *methods: str) -> bool:
    """The engine goes around these methods, which is right only while nobody has replaced them."""
    return all(getattr(getattr(generator, name), "__func__", None) is getattr(base, name) for name in methods)


def _from_spec(spec: str, options: ModelOptions) -> Model[Reply] | AsyncApiGenerator:
    kind, _, target = spec.partition(":")
    if kind == "hf":
        return LocalModel(Checkpoint.find(target), options)
    if kind == "python":
        return PythonGenerator(find_target(spec), options)
    extra = {"reasoning_effort": options.reasoning_effort, "max_tokens_field": options.max_tokens_field}
    return _SDKS[kind](
        target,
        base_url=options.base_url,
        max_concurrent_tasks=options.concurrency or DEFAULT_CONCURRENCY,
        max_tokens=options.max_tokens or DEFAULT_MAX_TOKENS,
        temperature=options.temperature,
        top_p=options.top_p,
        retry_count=1 + (DEFAULT_RETRIES if options.retries is None else options.retries),
        retry_delay=0.5,
        timeout=options.timeout or DEFAULT_TIMEOUT,
        **(extra if kind == "openai" else {}),
    )
