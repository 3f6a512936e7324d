"""OpenAI chat completions, servers compatible with them, and Anthropic messages."""

import os
from types import ModuleType
from typing import Any, ClassVar

from probemark.errors import InputError, require
from probemark.llm.reply import Status
from probemark.models.generation import Completion
from probemark.models.web.api import AsyncApiGenerator
from probemark.models.web.service import CONNECT_TIMEOUT, Address, ServiceError, header_value

_ENDINGS: dict[str | None, Status] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "content_filter": "refused",
    "refusal": "refused",
}
_FILTERED_PROMPT = ("content_filter", "content_policy_violation", "invalid_prompt")


class SdkGenerator(AsyncApiGenerator):
    """The key and address default to the SDK's variables, such as OPENAI_API_KEY and OPENAI_BASE_URL."""

    _sdk: ClassVar[str]
    _home: ClassVar[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._key_variable = f"{self._sdk.upper()}_API_KEY"
        self._api_key = self._api_key or header_value(os.getenv(self._key_variable, ""), self._key_variable)
        self.base_url = self.base_url or os.getenv(f"{self._sdk.upper()}_BASE_URL") or self._home
        self._address = Address(self.base_url)

    @property
    def _name(self) -> str:
        return f"{self._sdk}:{self.model}"

    def _identity(self) -> str | None:
        # A user's hook can change the answers, as by adding a system prompt, in ways that we cannot see.
        hooks = (self.initialize_client, self.call_generation_api)
        if any(getattr(hook, "__module__", None) != __name__ for hook in hooks):
            return None
        return f"{self._name} at {str(self._address).rstrip('/')} {self._address.query_digest or ''}".strip()

    @property
    def _at_home(self) -> bool:
        return str(self._address).rstrip("/") == self._home

    def _client_arguments(self, sdk: ModuleType, base_url: str | None, api_key: str | None) -> dict[str, Any]:
        if not api_key and self._at_home:
            raise InputError(f"{self._name} needs a key: set {self._key_variable}, or give --base-url")
        return {
            # The SDKs insist on a key, though a local server needs none.
            "api_key": api_key or "none",
            "base_url": base_url,
            # Their own retries would repeat a request whose quota is spent.
            "max_retries": 0,
            "timeout": sdk.Timeout(None, connect=CONNECT_TIMEOUT),
        }

    def _sampling(self, service_default: float | None) -> dict[str, float]:
        """Some models refuse these fields, so one that would change nothing is left out."""
        given = {"temperature": self.temperature, "top_p": self.top_p}
        return {
            name: value for name, value in given.items() if value is not None and value != service_default
        }


class OpenAiAsyncApiGenerator(SdkGenerator):
    """A model at OpenAI or, with `base_url`, on any compatible server. Takes AsyncApiGenerator's arguments.

    `max_tokens_field` names the field that carries `max_tokens`: by default `max_completion_tokens` at
    OpenAI and `max_tokens` elsewhere.
    """

    _sdk = "openai"
    _home = "https://api.openai.com/v1"

    def __init__(
        self,
        *args: Any,
        reasoning_effort: str | None = None,
        max_tokens_field: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        if max_tokens_field not in (None, "max_tokens", "max_completion_tokens"):
            raise InputError("max_tokens_field must be max_tokens or max_completion_tokens")
        self.reasoning_effort = reasoning_effort
        self.max_tokens_field = max_tokens_field or (
            "max_completion_tokens" if self._at_home else "max_tokens"
        )

    def initialize_client(self, base_url: str | None, api_key: str | None) -> Any:
        openai = require("openai", "openai")
        return openai.AsyncOpenAI(**self._client_arguments(openai, base_url, api_key))

    def _settings(self) -> dict[str, object]:
        settings: dict[str, object] = {self.max_tokens_field: self.max_tokens}
        settings.update(self._sampling(1.0 if self._at_home else None))
        if self.reasoning_effort:
            settings["reasoning_effort"] = self.reasoning_effort
        return settings

    async def call_generation_api(self, text: str) -> str:
        try:
            completion = await self.client.chat.completions.create(
                model=self.model, messages=[{"role": "user", "content": text}], **self._settings()
            )
        except Exception as error:
            if getattr(error, "code", None) in _FILTERED_PROMPT:
                return Completion("", "refused")
            raise
        choice = (getattr(completion, "choices", None) or [None])[0]
        message = getattr(choice, "message", None)
        if choice is None or message is None or choice.finish_reason in ("error", "abort"):
            raise ServiceError(f"the reply is not a chat completion: {completion}", "transient")
        if message.refusal:
            return Completion(message.refusal, "refused")
        content = message.content or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        thought = getattr(message, "reasoning", None) or getattr(message, "reasoning_content", None)
        return _answer(content, choice.finish_reason, bool(thought))


class AnthropicAsyncApiGenerator(SdkGenerator):
    """A model at Anthropic, or on a compatible server at `base_url`, with AsyncApiGenerator's arguments."""

    _sdk = "anthropic"
    _home = "https://api.anthropic.com"

    def initialize_client(self, base_url: str | None, api_key: str | None) -> Any:
        anthropic = require("anthropic", "anthropic")
        # The SDK adds /v1 itself, while a server's address is usually quoted with it.
        root = base_url and base_url.rstrip("/").removesuffix("/v1")
        return anthropic.AsyncAnthropic(**self._client_arguments(anthropic, root, api_key))

    def _settings(self) -> dict[str, object]:
        return {"max_tokens": self.max_tokens, **self._sampling(1.0)}

    async def call_generation_api(self, text: str) -> str:
        message = await self.client.messages.create(
            model=self.model,
            messages=[{"role": "user", "content": text}],
            max_tokens=self.max_tokens,
            # The SDK no longer has these arguments, but compatible servers still take them.
            extra_body=self._sampling(1.0),
        )
        if getattr(message, "content", None) is None and getattr(message, "stop_reason", None) is None:
            raise ServiceError(f"the reply is not a message: {message}", "transient")
        blocks = message.content or []
        content = "".join(block.text or "" for block in blocks if block.type == "text")
        thought = any(block.type in ("thinking", "redacted_thinking") for block in blocks)
        return _answer(content, message.stop_reason, thought)


def _answer(content: str, ending: str | None, thought: bool) -> Completion:
    # Thinking can use up the token budget in a reply that still claims to be complete.
    only_thought = thought and not content.strip()
    return Completion(content, _ENDINGS.get(ending, "truncated" if only_thought else "complete"))
