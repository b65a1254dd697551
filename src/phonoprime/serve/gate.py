"""Refuse a request before its upload is read: for its key, its origin, its size or the queue."""

import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error", 500: "server_error"}


@dataclass(frozen=True)
class Limits:
    api_key: str | None
    max_requests: int
    max_upload_bytes: int


def error_body(status: int, message: str, param: str | None = None) -> dict[str, object]:
    kind = ERROR_TYPES.get(status, "invalid_request_error")
    return {"error": {"message": message, "type": kind, "param": param, "code": None}}


def error_response(status: int, message: str, param: str | None = None) -> JSONResponse:
    headers = {"Retry-After": "1"} if status == 429 else None
    return JSONResponse(error_body(status, message, param), status, headers)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Gate:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self.app, self.limits = app, limits
        self.admitted = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/v1/"):
            return await self.app(scope, receive, send)
        works = scope["method"] == "POST"
        if refusal := self._refusal(Headers(scope=scope), works):
            return await refusal(scope, receive, send)
        self.admitted += works
        try:
            return await self.app(scope, self._bounded(receive), send)
        finally:
            self.admitted -= works

    def _refusal(self, headers: Headers, works: bool) -> JSONResponse | None:
        if key := self.limits.api_key:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            matches = secrets.compare_digest(given.encode("latin-1"), key.encode())
            if scheme.lower() != "bearer" or not matches:
                return error_response(401, "Wrong or missing API key. Send it as a Bearer token.")
        elif not _comes_from_here(headers):
            return error_response(403, "Other sites and host names need a server with --api-key.")
        size = headers.get("content-length", "")
        if size.isdecimal() and int(size) > self.limits.max_upload_bytes:
            return error_response(413, self._too_large)
        if works and self.admitted >= self.limits.max_requests:
            return error_response(429, "The queue is full. Try again shortly.")
        return None

    def _bounded(self, receive: Receive) -> Receive:
        """A chunked upload states no size, so it is counted as it arrives."""
        received = 0

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self.limits.max_upload_bytes:
                raise HTTPException(413, self._too_large)
            return message

        return bounded

    @property
    def _too_large(self) -> str:
        megabytes = self.limits.max_upload_bytes / 10**6
        return f"The upload is over {megabytes:g} MB. Compress it, or raise --max-upload-mb."


def _comes_from_here(headers: Headers) -> bool:
    """A page from any site can make a browser call this machine, so the key-less server checks."""
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        same_site = origin is None or urlsplit(origin).netloc == host
        return same_site and is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
