"""GraphiQL and the explorer, served from the package with no outside request."""

from server.pages.routes import graphiql_page, page_routes

__all__ = ["graphiql_page", "page_routes"]
