"""One chat completion from an OpenAI-compatible API. The key goes into a header and nowhere else."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import requests
from requests.adapters import HTTPAdapter, Retry

from stormwall.errors import InputError

_BUSY = (408, 429, 500, 502, 503, 504)
# A placeholder such as "x", which local servers accept, would blot out letters of the answer.
_SHORTEST_SECRET = 8


class Endpoint:
    def __init__(self, settings: Mapping[str, Any], pause_s: float = 2.0) -> None:
        """`settings` is the `interpret` section of the config."""
        self._settings = settings
        self._url = settings["url"].rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._key = os.environ.get(settings["key_variable"], "").strip()
        # requests would refuse it too, but with the key in its message.
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"the key in ${settings['key_variable']} holds characters that no key has")
        retry = Retry(
            3,
            read=0,
            backoff_factor=pause_s,
            status_forcelist=_BUSY,
            allowed_methods=None,
            raise_on_status=False,
        )
        self._session = requests.Session()
        self._session.mount(self._url, HTTPAdapter(max_retries=retry))
        self._session.auth = self._authorize

    def complete(self, messages: Sequence[Mapping[str, str]], schema: Mapping[str, Any]) -> str:
        shape = {"type": "json_schema", "json_schema": {"name": "motif", "strict": True, "schema": schema}}
        fields = {"model": self._settings["model"], "response_format": shape, **self._settings["options"]}
        body = {name: value for name, value in fields.items() if value is not None} | {"messages": messages}
        try:
            # A redirect would send the evidence to an address that the user did not name.
            reply = self._session.post(
                self._url, json=body, timeout=self._settings["timeout_s"], allow_redirects=False
            )
        except requests.RequestException as error:
            raise InputError(
                f"`interpret.url`: no answer from {self._url} ({self._hidden(str(error))})"
            ) from None
        if reply.status_code in (401, 403):
            # The body is left out: some services quote part of the key in it.
            raise InputError(
                f"{self._url} refused the request ({reply.status_code}). "
                f"Check the key in ${self._settings['key_variable']}."
            )
        if reply.status_code != 200:
            raise InputError(f"{self._url} answered {reply.status_code}: {self._hidden(reply.text)[:300]}")
        try:
            return self._hidden(reply.json()["choices"][0]["message"].get("content") or "")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"`interpret.url`: the reply from {self._url} is not a chat completion"
            ) from None

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _hidden(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text
