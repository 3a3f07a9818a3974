"""Managed transactions on the official driver, with its failures turned into StoreUnavailable."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from neo4j import READ_ACCESS, AsyncGraphDatabase, AsyncManagedTransaction, AsyncSession, RoutingControl
from neo4j.exceptions import AuthError, CypherSyntaxError, CypherTypeError, DriverError, IncompleteCommit, Neo4jError

from store.cypher.address import Address
from store.cypher.cancelling import passing_on_cancellation
from store.protocol import StoreUnavailable

T = TypeVar("T")
# Long enough for a cluster to choose a new leader, and short enough to tell a caller that the database is gone.
RETRY_SECONDS = 5.0
# A read is not shielded from a commit that deletes the node that it has just found.
_RACED = "Neo.ClientError.Statement.EntityNotFound"
_TRIES_WHEN_RACED = 5


class Connection:
    def __init__(self, address: Address) -> None:
        self.address = address
        with self.failures():
            self._driver = AsyncGraphDatabase.driver(
                f"{address}?{address.query}" if address.query else str(address),
                auth=(address.user or "neo4j", address.password) if address.password else None,
                connection_timeout=RETRY_SECONDS,
                max_transaction_retry_time=RETRY_SECONDS,
                initial_retry_delay=0.1,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )

    def session(self, access_mode: str = READ_ACCESS, **options: Any) -> AsyncSession:
        """All sessions share their bookmarks, so each sees what any earlier one wrote or saw, on any member."""
        return self._driver.session(
            database=self.address.path,
            default_access_mode=access_mode,
            bookmark_manager=self._driver.execute_query_bookmark_manager,
            **options,
        )

    async def read(self, statement: str, **parameters: Any) -> list[Any]:
        tries_left = _TRIES_WHEN_RACED
        with self.failures():
            while True:
                try:
                    result = await self._driver.execute_query(
                        statement, parameters, RoutingControl.READ, self.address.path
                    )
                except Neo4jError as error:
                    if error.code != _RACED or not (tries_left := tries_left - 1):
                        raise
                else:
                    return result.records

    async def write(self, work: Callable[[AsyncManagedTransaction], Awaitable[T]]) -> T:
        """`work` runs again after a failure that may pass, and must allow for an earlier run that has landed."""
        with self.failures():
            # The driver gives up when the reply to a commit is lost.
            with suppress(IncompleteCommit):
                async with self.session() as session:
                    return await session.execute_write(work)
            async with self.session() as session:
                return await session.execute_write(work)

    async def change_schema(self, statements: Sequence[str]) -> None:
        """Each says IF EXISTS or IF NOT EXISTS, and can still fail if another process makes the same change at once."""

        async def work(transaction: AsyncManagedTransaction) -> None:
            for statement in statements:
                await (await transaction.run(statement)).consume()

        for tries_left in reversed(range(_TRIES_WHEN_RACED)):
            try:
                await self.write(work)
            except StoreUnavailable as error:
                is_raced = isinstance(error.__cause__, Neo4jError) and ".Schema." in str(error.__cause__.code)
                if not (is_raced and tries_left):
                    raise
            else:
                return

    async def close(self) -> None:
        await self._driver.close()

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            with passing_on_cancellation():
                yield
        except (CypherSyntaxError, CypherTypeError):
            raise
        except AuthError as error:
            raise StoreUnavailable(
                f"Neo4j at {self.address} refused the login. Give it in the URL, as neo4j://user:password@host."
            ) from error
        except Neo4jError as error:
            raise StoreUnavailable(f"Neo4j at {self.address} answered {error.code}. See its log.") from error
        except (DriverError, OSError) as error:
            is_verified = self.address.scheme.endswith("+s")
            advice = "Check that it is running" + (", with a trusted certificate" if is_verified else "")
            raise StoreUnavailable(
                f"Neo4j at {self.address} cannot be reached ({type(error).__name__}). {advice}."
            ) from error
