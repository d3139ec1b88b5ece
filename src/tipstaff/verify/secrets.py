"""Keeps secrets from checks, which run the agent's code, and out of what checks print."""

import re
from collections.abc import Collection, Mapping

from tipstaff.config.settings import Settings
from tipstaff.redact.formats import MARKER, find_secrets, names_a_secret, redact

_SHORTEST_SECRET = 8
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Secrets:
    def __init__(self, environ: Mapping[str, str], provider_variables: Collection[str], keep: Collection[str]) -> None:
        """A provider's key is withheld under every name that holds it, even one in `keep`."""
        keys = [key for name in provider_variables if len(key := environ.get(name, "")) >= _SHORTEST_SECRET]
        secret = {name for name, value in environ.items() if names_a_secret(name) or find_secrets(value)}
        withheld = {*provider_variables, *secret.difference(keep)}
        self.env = {
            name: value
            for name, value in environ.items()
            if name not in withheld and not name.startswith("TIPSTAFF_") and not any(key in value for key in keys)
        }
        values = {*keys, *(environ[name] for name in secret if len(environ[name]) >= _SHORTEST_SECRET)}
        self._values = sorted(values, key=len, reverse=True)

    def hide(self, text: str) -> str:
        """Makes text fit to show to a person or a model."""
        text = plain(text).encode(errors="replace").decode()
        for value in self._values:
            text = text.replace(value, MARKER)
        return redact(text)


def provider_variables(settings: Settings) -> set[str]:
    """The variables that the declared providers take their secrets from."""
    names = {provider.api_key_env for provider in settings.providers.values() if provider.api_key_env}
    templates = [text for p in settings.providers.values() for text in (*p.headers.values(), *p.query.values())]
    return names.union(*(re.findall(r"\$\{(\w+)\}", text) for text in templates))


def plain(text: str) -> str:
    """Without colours and other terminal codes."""
    return _TERMINAL_CODES.sub("", text)
