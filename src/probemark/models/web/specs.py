"""The specs `http:`, `https:`, `openai:` and `anthropic:`."""

from probemark.models.base import Model, NerModel
from probemark.models.generation import DEFAULT_MAX_TOKENS
from probemark.models.options import ModelOptions
from probemark.models.prompted.ner import PromptedNer
from probemark.models.reply import Reply
from probemark.models.web.api import DEFAULT_TIMEOUT, ApiModel
from probemark.models.web.chatbot import HttpGenerator
from probemark.models.web.ner import HttpNer
from probemark.models.web.sdks import AnthropicAsyncApiGenerator, OpenAiAsyncApiGenerator, SdkGenerator

DEFAULT_CONCURRENCY = 4
DEFAULT_RETRIES = 5
_SDKS: dict[str, type[SdkGenerator]] = {
    "openai": OpenAiAsyncApiGenerator,
    "anthropic": AnthropicAsyncApiGenerator,
}


def ner(spec: str, options: ModelOptions) -> NerModel:
    return (PromptedNer if spec.partition(":")[0] in _SDKS else HttpNer)(spec, options)


def generator(spec: str, options: ModelOptions) -> Model[Reply]:
    kind, _, target = spec.partition(":")
    if kind not in _SDKS:
        return HttpGenerator(spec, options)
    extra = {name: getattr(options, name) for name in ("reasoning_effort", "max_tokens_field", "seed")}
    client = _SDKS[kind](
        target,
        base_url=options.base_url,
        max_concurrent_tasks=options.concurrency or DEFAULT_CONCURRENCY,
        max_tokens=options.max_tokens or DEFAULT_MAX_TOKENS,
        temperature=options.temperature,
        top_p=options.top_p,
        retry_count=1 + (DEFAULT_RETRIES if options.retries is None else options.retries),
        retry_delay=0.5,
        timeout=options.timeout or DEFAULT_TIMEOUT,
        system_prompt=options.system_prompt,
        headers=options.headers,
        **(extra if kind == "openai" else {}),
    )
    return ApiModel(client)
