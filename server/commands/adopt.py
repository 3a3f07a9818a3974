"""`everwas adopt`"""

from collections import Counter
from typing import Annotated

import typer

from server.flags import StoreFlag

_SKIPPED_SHOWN = 20


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: everwas adopt --store neo4j://neo4j:password@localhost --dry-run")(adopt)


def adopt(
    store: StoreFlag = None,
    group: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A group to adopt; repeat it for more.  [default: all]")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and store no record.")] = False,
) -> None:
    """Serve a Graphiti database in place.

    It gives each of Graphiti's records a side record, and changes none of them. Run it again whenever Graphiti has
    written, to take in what was added, changed and deleted.
    """
    import asyncio

    from memory import graphiti
    from memory.common.errors import Unsupported, quoted
    from server.opening import open_memory
    from server.settings import load_settings

    settings = load_settings(store=store, engine="local")
    # Opening one of these would set up a store there.
    if "://" not in settings.store or settings.store.lower().startswith(("sqlite://", "postgres://", "postgresql://")):
        raise Unsupported("Graphiti keeps its graph in Neo4j or FalkorDB. Give that database's URL with --store.")

    async def run() -> None:
        groups = 0
        async with open_memory(settings) as memory:
            async for report in graphiti.adopt(memory, group or (), dry_run):
                groups += 1
                changes = {"added": report.added, "updated": report.updated, "removed": report.removed}
                done = "; ".join(f"{verb} {_listed(counts)}" for verb, counts in changes.items() if counts)
                typer.echo(f"Group {quoted(report.group_id)}: {done or 'nothing to do'}.")
                for reason in report.skipped[:_SKIPPED_SHOWN]:
                    typer.echo(f"  Skipped: {reason}.")
                if len(report.skipped) > _SKIPPED_SHOWN:
                    typer.echo(f"  Skipped {len(report.skipped) - _SKIPPED_SHOWN:,} more.")
        if not groups:
            typer.echo("This database holds none of Graphiti's records.")
        elif dry_run:
            typer.echo("That was a dry run: no record was stored.")

    asyncio.run(run())


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {label}" for label, count in sorted(counts.items()))
