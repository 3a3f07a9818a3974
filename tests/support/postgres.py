"""PgBouncer before a test's PostgreSQL, and sessions for looking behind the store."""

import asyncio

import psycopg

from tests.support.databases import PostgresServer, Server
from tests.support.machine import program
from tests.support.server import PATIENCE_SECONDS


class PgBouncer(Server):
    """In transaction mode, with fewer sessions than it has clients, each of which gets them in turn."""

    name = "pgbouncer"
    user = PostgresServer.user
    sessions = 2

    def __init__(self, home, database):
        super().__init__(home)
        self.home.chmod(0o755)
        self.address = database.address.replace(f":{database.port}/", f":{self.port}/")
        (self.home / "users.txt").write_text(f'"app" "{database.password}"\n')
        (self.home / "pgbouncer.ini").write_text(f"""
[databases]
app = host=127.0.0.1 port={database.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {self.port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = {self.sessions}
server_round_robin = 1
""")

    def command(self):
        return [program("pgbouncer"), "pgbouncer.ini"]

    def answers(self):
        return "process up" in self.log.read_text()


def run_sql(address, statement):
    with psycopg.connect(address, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


async def until(is_so):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not is_so():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
