"""Who may use the HTTP server. Where people are is private."""

import hmac
import ipaddress
import socket
from dataclasses import dataclass, field
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from radioshadow.errors import InputError
from radioshadow.limits import MIN_TOKEN
from radioshadow.service.http.sessions import SESSION_SECONDS, Sessions
from radioshadow.service.storage.store import Store

MAX_BODY = 16_000_000
MAX_LOGIN_BODY = 4096
HEADERS = {
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-accel-buffering": "no",  # Or nginx would hold the streams back.
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}
LOGIN_PAGE = """<!doctype html><html lang="en"><title>radioshadow</title>
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta name="color-scheme" content="light dark">
<style>
body {{ font: 16px system-ui, sans-serif; margin: 0; padding: 18vh 16px;
  background: light-dark(#f2f4f8, #0a0e17) }}
form {{ display: grid; gap: 12px; max-width: 22rem; margin: auto; padding: 24px;
  border-radius: 16px; background: light-dark(#fff, #121826) }}
h1 {{ margin: 0; font-size: 1.4rem }}
input, button {{ font: inherit; padding: 10px; border: 1px solid #8886; border-radius: 10px }}
button {{ border: 0; background: #3157e6; color: #fff }}
</style>
<form method="post"><h1>radioshadow</h1>
<label for="token">{prompt}</label>
<input id="token" name="token" type="password" autofocus required>
<button>Sign in</button>
<small>It is in the link that radioshadow printed when it started, and in the file
<code>token</code> in its data folder, unless you set your own.</small></form></html>"""


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    port: int = 8080
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()
    """Further host names that the server is reached by, such as a reverse proxy's."""
    ingress: str | None = None
    """The address of a proxy that signs users in itself and shows the page in a frame of its own,
    as Home Assistant's ingress does. What comes from there needs no token."""

    def __post_init__(self) -> None:
        if self.ingress is not None and _address(self.ingress) is None:
            raise InputError(f"ingress comes from an IP address, and {self.ingress!r} is none")
        if self.token is not None and len(self.token) < MIN_TOKEN:
            raise InputError(f"the token must be at least {MIN_TOKEN} characters long")

    @property
    def is_local(self) -> bool:
        return _is_loopback(self.host) and not (self.names or self.ingress)

    def is_ingress(self, request: Request) -> bool:
        peer = request.client and _address(request.client.host)
        return bool(self.ingress and peer == _address(self.ingress))

    def answers_to(self, name: str) -> bool:
        """A page on another's domain can point that name at us; it cannot do so with an address."""
        if _is_loopback(name) or name in [it.lower() for it in (self.host, *self.names)]:
            return True
        own = socket.gethostname().lower()
        return not _is_loopback(self.host) and (
            _address(name) is not None or name in (own, f"{own}.local")
        )


class _SignedOutError(Exception):
    """Ends a stream whose session has ended."""


class Gate:
    """Middleware that checks each request's host name, origin, size and token or session."""

    def __init__(self, app: ASGIApp, access: Access, store: Store) -> None:
        self._app, self._access = app, access
        self._token = (access.token or "").encode()
        self._sessions = Sessions(store, self._token)
        # Browsers share cookies between ports, and one machine may serve several sites.
        self._cookie_name = f"radioshadow-{hmac.new(self._token, b'name', 'sha256').hexdigest():.8}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            if scope["type"] == "lifespan":
                await self._app(scope, receive, send)
            return

        request = Request(scope, receive)
        cookie = request.cookies.get(self._cookie_name, "")
        signed_in = request.state.signed_in = self._sessions.holds(cookie)
        ingress = self._access.is_ingress(request)
        answer = self._refusal(request, ingress)
        if not (answer or ingress):
            answer = await self._challenge(request, cookie)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                if ingress:
                    _allow_framing(headers)
            elif signed_in and message.get("more_body") and not self._sessions.holds(cookie):
                await send({"type": "http.response.body"})
                raise _SignedOutError
            await send(message)

        try:
            await (answer or self._app)(scope, receive, send_guarded)
        except* _SignedOutError:
            pass

    def _refusal(self, request: Request, ingress: bool) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "").lower()
        try:
            known = ingress or self._access.answers_to(urlsplit(f"//{host}").hostname or "")
        except ValueError:
            known = False
        if not known or "@" in host:
            return _refuse(403, "unknown host name; serve --allow-host adds one")
        origin = headers.get("origin")
        foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        # The browser's own word, which holds even if a proxy has rewritten the host.
        foreign &= headers.get("sec-fetch-site") != "same-origin"
        embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
            request.method != "GET" or headers.get("sec-fetch-dest") != "document"
        )
        if foreign or embedded:
            return _refuse(403, "requests from other origins are refused")
        if "transfer-encoding" in headers:
            return _refuse(411, "a body needs a Content-Length")
        limit = MAX_LOGIN_BODY if _is_sign_in(request) else MAX_BODY
        if int(headers.get("content-length", 0)) > limit:
            return _refuse(413, f"a body may hold up to {limit} bytes")
        return None

    async def _challenge(self, request: Request, cookie: str) -> Response | None:
        if not self._token:
            return None
        if _is_sign_in(request):
            form = parse_qs((await request.body()).decode(errors="replace"))
            return self._sign_in(request, form.get("token", [""])[0], cookie)
        if request.method == "GET" and "token" in request.query_params:
            return self._sign_in(request, request.query_params["token"], cookie)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if not (request.state.signed_in or (scheme.lower() == "bearer" and self._is_token(bearer))):
            if _wants_a_page(request):
                return HTMLResponse(LOGIN_PAGE.format(prompt="Token"), 401)
            return JSONResponse(
                {"detail": "a token is needed"}, 401, {"www-authenticate": "Bearer"}
            )
        if (request.method, request.scope["path"]) == ("POST", "/logout"):
            self._sessions.end(cookie)
            response = JSONResponse({"signed_in": False})
            response.set_cookie(self._cookie_name, max_age=0, path=None)
            return response
        return None

    def _is_token(self, text: str) -> bool:
        return hmac.compare_digest(text.strip().encode(), self._token)

    def _sign_in(self, request: Request, token: str, old_cookie: str) -> Response:
        if not self._is_token(token):
            return HTMLResponse(LOGIN_PAGE.format(prompt="That is not the token. Try again"), 401)
        # Back to the page asked for, less the token. A relative address works under any prefix.
        path = request.scope["path"]
        page = "" if path == "/login" else quote(path.rpartition("/")[2])
        query = urlencode([it for it in request.query_params.multi_items() if it[0] != "token"])
        response = RedirectResponse(f"./{page}{'?' * bool(query)}{query}", 303)
        # Lax, so that a link from another app opens signed in; `_refusal` stops the rest.
        response.set_cookie(
            self._cookie_name,
            old_cookie if request.state.signed_in else self._sessions.begin(),
            SESSION_SECONDS,
            path=None,  # The browser's default keeps it from other apps behind the same proxy.
            secure=request.headers.get("x-forwarded-proto", request.url.scheme) == "https",
            httponly=True,
            samesite="lax",
        )
        return response


def _allow_framing(headers: MutableHeaders) -> None:
    headers["x-frame-options"] = "SAMEORIGIN"
    if policy := headers.get("content-security-policy"):
        headers["content-security-policy"] = policy.replace("ancestors 'none'", "ancestors 'self'")


def _wants_a_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _is_sign_in(request: Request) -> bool:
    """The form posts to the address that it was shown at, which keeps the page's #fragment."""
    is_form = request.headers.get("content-type") == "application/x-www-form-urlencoded"
    return request.method == "POST" and (
        request.scope["path"] == "/login" or (is_form and _wants_a_page(request))
    )


def _refuse(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    return name == "localhost" or bool((address := _address(name)) and address.is_loopback)
