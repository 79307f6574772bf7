"""Reads events, runs and summaries from a console. Filters have the names that its API gives them."""

import http.client
import json
import os
import ssl
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

Filter = str | bool | int | datetime | Sequence[str] | Mapping[str, str] | None
Json = dict[str, Any]

_PAGE_SIZE = 1000


class ApiError(Exception):
    """The console refused a request, or could not be reached. In that case `status` is None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would send the token to wherever a redirect points."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _spell(value: Filter) -> list[str]:
    if isinstance(value, bool):
        return [str(value).lower()]
    if isinstance(value, datetime):
        return [value.astimezone().isoformat()]
    if isinstance(value, str | int):
        return [str(value)]
    if isinstance(value, Mapping):
        return [f"{key}={each}" for key, each in value.items()]
    return list(value or [])


class Client:
    """The defaults come from SANDBOX_AUDIT_URL, SANDBOX_AUDIT_TOKEN and SANDBOX_AUDIT_CA_FILE."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        ca_file: str | None = None,
        timeout: float = 60,
    ) -> None:
        # The environment's token is for the environment's console.
        defaults: Mapping[str, str] = os.environ if url is None else {}
        url = url or defaults.get("SANDBOX_AUDIT_URL")
        token = token or defaults.get("SANDBOX_AUDIT_TOKEN")
        if not url or not token:
            raise ValueError("Pass url and token, or set SANDBOX_AUDIT_URL and SANDBOX_AUDIT_TOKEN.")
        self.url = url.strip().rstrip("/")
        self._token = token.strip()
        self._timeout = timeout
        trusted = ssl.create_default_context(cafile=ca_file or defaults.get("SANDBOX_AUDIT_CA_FILE"))
        self._opener = urllib.request.build_opener(_NoRedirects, urllib.request.HTTPSHandler(context=trusted))

    def events(self, **filters: Filter) -> Iterator[Json]:
        """Newest first. A page is fetched when the last is used up."""
        return self._list("sandbox-audit/events", "events", filters)

    def runs(self, **filters: Filter) -> Iterator[Json]:
        return self._list("runs", "runs", filters)

    def summary(self, **filters: Filter) -> Json:
        return self._get("sandbox-audit/summary", filters)

    def analysis_status(self, analysis_id: str) -> Literal["active", "quarantined", "rejected"]:
        """An analysis that has never run is an ApiError with status 404."""
        status: Literal["active", "quarantined", "rejected"]
        status = self._get(f"analyses/{urllib.parse.quote(analysis_id, safe='')}", {})["status"]
        return status

    def _list(self, path: str, key: str, filters: Mapping[str, Filter]) -> Iterator[Json]:
        query = {"limit": _PAGE_SIZE, **filters}
        while True:
            page = self._get(path, query)
            yield from page[key]
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def _get(self, path: str, filters: Mapping[str, Filter]) -> Json:
        query = urllib.parse.urlencode({name: _spell(value) for name, value in filters.items()}, doseq=True)
        headers = {"Authorization": f"Bearer {self._token}"}
        request = urllib.request.Request(f"{self.url}/api/senate/{path}?{query}", headers=headers)
        try:
            with self._opener.open(request, timeout=self._timeout) as reply:
                body: Json = json.load(reply)
                return body
        except urllib.error.HTTPError as error:
            is_problem = error.headers.get_content_type() == "application/problem+json"
            detail = json.load(error).get("detail") if is_problem else error.reason
            raise ApiError(f"The console answered {error.code}: {detail}", error.code) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise ApiError(f"Cannot read from the console at {self.url}: {error}") from error
