"""OpenAI chat completions, servers compatible with them, and Anthropic messages."""

import inspect
import os
import re
from collections.abc import Mapping
from types import ModuleType
from typing import Any, ClassVar
from urllib.parse import parse_qsl, urlsplit

from probemark.errors import InputError, require
from probemark.models.base import given
from probemark.models.generation import DEFAULT_MAX_TOKENS, Completion, sample_seed, token_limit
from probemark.models.options import ModelOptions
from probemark.models.web.api import REPEAT, ApiModel, AsyncApiGenerator
from probemark.models.web.requests import Address, expand_headers, header_value
from probemark.models.web.service import (
    CONNECT_TIMEOUT,
    DEFAULT_TIMEOUT,
    ServiceError,
    read_ending,
    read_usage,
)
from probemark.secrets import Secrets

# Some servers keep a seed in 32 bits, with a sign.
_SEEDS = 2**31
_AZURE = ".azure.com"
DEFAULT_CONCURRENCY = 4
DEFAULT_RETRIES = 5


class SdkGenerator(AsyncApiGenerator):
    """The key and address default to the SDK's variables, such as OPENAI_API_KEY and OPENAI_BASE_URL.

    A key from the environment goes only over https or to loopback.
    """

    _sdk: ClassVar[str]
    _home: ClassVar[str]
    max_tokens_field = "max_tokens"

    def __init__(
        self,
        *args: Any,
        system_prompt: str | None = None,
        headers: Mapping[str, str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.system_prompt = system_prompt
        self._headers = expand_headers(headers)
        self._given = set(inspect.signature(AsyncApiGenerator).bind(*args, **kwargs).arguments)
        self.base_url = self.base_url or os.getenv(f"{self._sdk.upper()}_BASE_URL") or self._home
        lines = os.getenv(f"{self._sdk.upper()}_CUSTOM_HEADERS", "").splitlines()
        pairs = (line.partition(":") for line in lines if ":" in line)
        self._own_headers = {name.strip(): value.strip() for name, _, value in pairs}
        self._address = Address(self.base_url, self._own_headers | self._headers, self._api_key)
        self._at_home = str(self._address).rstrip("/") == self._home
        self._api_key = self._api_key or self._variable("API_KEY")

    @property
    def _name(self) -> str:
        return f"{self._sdk}:{self.model}"

    def _variable(self, suffix: str) -> str:
        name = f"{self._sdk.upper()}_{suffix}"
        return header_value(os.getenv(name, ""), name) if self._address.private else ""

    def _location(self) -> Address | None:
        # A user's hook can change the answers, as by adding a system prompt, in ways that we cannot see.
        hooks = (self.initialize_client, self.call_generation_api)
        return self._address if all(getattr(hook, "__module__", None) == __name__ for hook in hooks) else None

    def _fields(self, repeat: int = 0) -> dict[str, object]:
        """What a request holds beside the model, the messages and the seed."""
        return {self.max_tokens_field: token_limit(self.max_tokens, repeat), **self._sampling()}

    def _settings(self) -> dict[str, object]:
        return self._fields() | given(system_prompt=self.system_prompt)

    def _secrets(self) -> Secrets:
        return Secrets(keys=[self._api_key], url=self.base_url, headers=self._own_headers | self._headers)

    def _client_arguments(
        self, sdk: ModuleType, base_url: str | None, key: str | None, key_field: str = "api_key"
    ) -> dict[str, Any]:
        if not key and not self._headers and self._at_home:
            raise InputError(f"{self._name} needs a key: set {self._sdk.upper()}_API_KEY, or give --base-url")
        if self._own_headers and not self._address.private:
            raise InputError(
                f"{self._sdk.upper()}_CUSTOM_HEADERS may hold a key, and {self._address} is not https. "
                "Unset it, and give --header for what is to be sent"
            )
        self._address.keep_out_of_logs()
        parts = urlsplit(base_url or self._home)
        return {
            # The SDKs insist on a key, though a local server needs none.
            key_field: key or "none",
            # They would append their paths to the query.
            "base_url": parts._replace(query="", fragment="").geturl().rstrip("/"),
            "default_query": dict(parse_qsl(parts.query, keep_blank_values=True)),
            # In their own spelling, a header replaces theirs.
            "default_headers": {name.title(): value for name, value in self._headers.items()},
            # Their own retries would repeat a request whose quota is spent.
            "max_retries": 0,
            "timeout": sdk.Timeout(None, connect=CONNECT_TIMEOUT),
            # The headers would go along with a redirect, and through a proxy.
            "http_client": sdk.DefaultAsyncHttpxClient(
                follow_redirects=False, trust_env=not self._address.plain_loopback
            ),
        }

    def _sampling(self) -> dict[str, Any]:
        """The makers' own models may refuse these fields, so they are spared one that changes nothing."""
        values = {"temperature": self.temperature, "top_p": self.top_p}
        spared = (None, 1) if self._at_home else (None,)
        return {name: value for name, value in values.items() if value not in spared}


class OpenAiAsyncApiGenerator(SdkGenerator):
    """A model at OpenAI or, with `base_url`, on any compatible server. Takes AsyncApiGenerator's arguments.

    `max_tokens_field` names the field that carries `max_tokens`: by default `max_completion_tokens` at
    OpenAI and Azure, and `max_tokens` elsewhere. With a `seed`, each request gets one that is made from it.
    """

    _sdk = "openai"
    _home = "https://api.openai.com/v1"

    def __init__(
        self,
        *args: Any,
        reasoning_effort: str | None = None,
        max_tokens_field: str | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        if max_tokens_field not in (None, "max_tokens", "max_completion_tokens"):
            raise InputError("max_tokens_field must be max_tokens or max_completion_tokens")
        self.reasoning_effort, self.seed = reasoning_effort, seed
        azure = (urlsplit(self._address.url).hostname or "").endswith(_AZURE)
        self.max_tokens_field = max_tokens_field or (
            "max_completion_tokens" if self._at_home or azure else "max_tokens"
        )

    def initialize_client(self, base_url: str | None, api_key: str | None) -> Any:
        openai = require("openai", "openai")
        return openai.AsyncOpenAI(**self._client_arguments(openai, base_url, api_key))

    def _fields(self, repeat: int = 0) -> dict[str, object]:
        return super()._fields(repeat) | given(reasoning_effort=self.reasoning_effort)

    async def call_generation_api(self, text: str) -> str:
        completion = await self._complete(text)
        choice = (getattr(completion, "choices", None) or [None])[0]
        message = getattr(choice, "message", None)
        if choice and message is None and (status := read_ending(choice.finish_reason)) != "complete":
            return Completion("", status)
        if choice is None or message is None:
            raise ServiceError(f"the reply is not a chat completion: {completion}", "transient")
        usage = read_usage(completion.model_dump(warnings=False), self.seed)
        if message.refusal:
            return Completion(message.refusal, "refused", usage)
        content = message.content or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        thought = getattr(message, "reasoning", None) or getattr(message, "reasoning_content", None)
        status = read_ending(choice.finish_reason, only_thought=bool(thought) and not content.strip())
        return Completion(content, status, usage)

    async def _complete(self, text: str) -> Any:
        system = [{"role": "system", "content": self.system_prompt}] if self.system_prompt else []
        fields = self._fields(REPEAT.get())
        if self.seed is not None:
            fields["seed"] = sample_seed(self.seed, text, REPEAT.get()) % _SEEDS
        try:
            return await self.client.chat.completions.create(
                model=self.model, messages=[*system, {"role": "user", "content": text}], **fields
            )
        except Exception as error:
            unknown = getattr(error, "status_code", None) in (400, 422) and re.search(r"\bseed\b", str(error))
            if not (unknown and "seed" in fields):
                raise
        # A run's seed also picks its items, so it must stay usable with a service that takes none.
        self.seed = None
        return await self._complete(text)


class AnthropicAsyncApiGenerator(SdkGenerator):
    """A model at Anthropic, or on a compatible server at `base_url`, with AsyncApiGenerator's arguments."""

    _sdk = "anthropic"
    _home = "https://api.anthropic.com"

    def initialize_client(self, base_url: str | None, api_key: str | None) -> Any:
        anthropic = require("anthropic", "anthropic")
        token = None if api_key else self._variable("AUTH_TOKEN")
        arguments = self._client_arguments(
            anthropic, base_url, api_key or token, "auth_token" if token else "api_key"
        )
        # The SDK adds /v1 itself, while a server's address is usually quoted with it.
        arguments["base_url"] = arguments["base_url"].removesuffix("/v1")
        return anthropic.AsyncAnthropic(**arguments)

    def _sampling(self) -> dict[str, float]:
        """A server may pass requests on to Anthropic, so the arguments' defaults of 1 are not sent either."""
        return {
            name: value for name, value in super()._sampling().items() if value != 1 or name in self._given
        }

    async def call_generation_api(self, text: str) -> str:
        fields = self._fields(REPEAT.get())
        message = await self.client.messages.create(
            model=self.model,
            messages=[{"role": "user", "content": text}],
            max_tokens=fields.pop("max_tokens"),
            # The SDK no longer has these arguments, but compatible servers still take them.
            extra_body=fields,
            **given(system=self.system_prompt),
        )
        if getattr(message, "content", None) is None and getattr(message, "stop_reason", None) is None:
            raise ServiceError(f"the reply is not a message: {message}", "transient")
        blocks = message.content or []
        content = "".join(block.text or "" for block in blocks if block.type == "text")
        thought = any(block.type in ("thinking", "redacted_thinking") for block in blocks)
        status = read_ending(message.stop_reason, only_thought=thought and not content.strip())
        return Completion(content, status, read_usage(message.model_dump(warnings=False)))


def _from_spec(spec: str, options: ModelOptions) -> ApiModel:
    kind, _, target = spec.partition(":")
    extra = {name: getattr(options, name) for name in ("reasoning_effort", "max_tokens_field", "seed")}
    sdk = OpenAiAsyncApiGenerator if kind == "openai" else AnthropicAsyncApiGenerator
    client = sdk(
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


ADAPTERS = {"generator": _from_spec}
