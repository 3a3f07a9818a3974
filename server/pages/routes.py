"""The two pages, their files, and the policy under which browsers run them."""

from pathlib import Path

from starlette.middleware import Middleware
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

STATIC = Path(__file__).parent / "static"

_POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "img-src": "'self' data:",
    "connect-src": "'self'",
    "base-uri": "'none'",
    "form-action": "'none'",
    "frame-ancestors": "'none'",
}
# GraphiQL's dialogs write style elements, and its fonts are inside its style sheet.
_GRAPHIQL_POLICY = _POLICY | {"style-src": "'self' 'unsafe-inline'", "font-src": "data:"}


def graphiql_page() -> Response:
    return _page("graphiql", _GRAPHIQL_POLICY)


def page_routes() -> list[BaseRoute]:
    # StaticFiles raises its 404, which nothing further out would turn into a response.
    middleware = [Middleware(ExceptionMiddleware), Middleware(GZipMiddleware, compresslevel=1)]
    return [
        Route("/", _page("explorer", _POLICY), methods=["GET"]),
        Mount("/static", StaticFiles(directory=STATIC), middleware=middleware),
    ]


def _page(name: str, policy: dict[str, str]) -> Response:
    headers = {
        "content-security-policy": "; ".join(f"{directive} {sources}" for directive, sources in policy.items()),
        "referrer-policy": "no-referrer",
        "x-content-type-options": "nosniff",
    }
    return HTMLResponse((STATIC / name / "index.html").read_bytes(), headers=headers)
