"""`everwas schema`"""

import typer


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: everwas schema > schema.graphql")(schema)


def schema() -> None:
    """Print the GraphQL schema as SDL."""
    from resolvers.root import build_schema

    typer.echo(build_schema().as_str())
