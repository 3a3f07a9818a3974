import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.server import Socket, code_of

pytestmark = pytest.mark.any_store

SECRET = "a test secret, long enough to sign with"
KEYS = [
    {"key": "reader", "groups": ["north"], "role": "read"},
    {"key": "writer", "groups": ["north"], "role": "write", "name": "the app"},
    {"key": "north-admin", "groups": ["north"], "role": "admin"},
    {"key": "root", "groups": ["*"], "role": "admin"},
]
COUNT = "query($g: String!) { entityEdges(groupIds: [$g]) { totalCount } }"
ACTORS = '{ entityEdges(groupIds: ["north"]) { nodes { revisions { nodes { actor } } } } }'
CHANGES = 'subscription { graphChanged(groupId: "north") { kind } }'


def token(key=SECRET, algorithm="HS256", headers=None, **claims):
    claims = {"groups": ["north"], "role": "write", "sub": "sela"} | claims
    return jwt.encode({name: value for name, value in claims.items() if value is not None}, key, algorithm, headers)


@pytest.fixture
async def client(serve):
    return await serve(api_keys=KEYS, jwt_secret=SECRET)


async def test_no_transport_answers_without_a_good_credential(client):
    for key in (None, "wrong", "reader2", "a.b.c", token("another secret that is long enough to sign")):
        for accept in ("application/json", "text/event-stream", "multipart/mixed"):
            response = await client.using(key).post("{ __typename }", headers={"accept": accept})
            assert (response.status_code, code_of(response.json())) == (401, "UNAUTHENTICATED")
            assert response.headers["www-authenticate"] == "Bearer"
        assert (
            await client.http.get("/graphql?query={__typename}", headers=client.using(key).headers)
        ).status_code == 401
        async with client.connect() as connection:
            await Socket(connection).send(type="connection_init", payload=client.using(key).headers)
            assert await Socket(connection).close_code() == 4403
    assert (await client.http.get("/healthz")).status_code == 200


async def test_an_empty_list_of_keys_admits_nobody(serve):
    assert await (await serve(api_keys=[])).code("{ __typename }") == "UNAUTHENTICATED"


@pytest.mark.parametrize(("credential", "actor"), [("writer", "the app"), (token(), "sela")])
async def test_a_credential_has_its_groups_and_signs_its_changes(client, credential, actor):
    writer = client.using(credential)
    await writer.upsert("north", "Tam")
    assert await writer.one(ACTORS) == {"nodes": [{"revisions": {"nodes": [{"actor": actor}]}}]}
    assert await writer.code(COUNT, g="south") == "FORBIDDEN"
    assert await client.using("root").one(COUNT, g="south") == {"totalCount": 0}


async def test_a_socket_takes_its_credential_in_any_usual_place(client):
    header = {"Authorization": "Bearer reader"}
    for parameters, options in [(header, {}), ({"headers": header}, {}), ({}, {"additional_headers": header})]:
        async with client.socket(parameters, **options) as socket:
            await socket.subscribe("1", COUNT, g="south")
            assert code_of(await socket.receive()) == "FORBIDDEN"


async def test_a_token_needs_sound_claims(client):
    for bad in (
        token(exp=time.time() - 1),
        token(nbf=time.time() + 1000),
        token(role=None),
        token(role="owner"),
        token(groups=None),
        token(groups="north"),
        token(aud="another app"),
        token(exp=float("inf")),
        token(None, "none"),
    ):
        assert await client.using(bad).code("{ __typename }") == "UNAUTHENTICATED"
    assert await client.using(token(groups="*", exp=10**15)).code(COUNT, g="south") is None


async def test_streams_and_sockets_end_when_their_token_expires(client):
    brief = client.using(token(exp=int(time.time()) + 3))
    async with brief.socket() as idle, brief.events(CHANGES) as events:
        assert [code_of(event) async for event in events] == ["UNAUTHENTICATED"]
        assert await idle.close_code() == 4403


async def test_metrics_need_an_admin_of_every_group(client):
    for key, status in [(None, 401), ("writer", 403), ("north-admin", 403), ("root", 200)]:
        assert (await client.http.get("/metrics", headers=client.using(key).headers)).status_code == status


@pytest.fixture
def issuer():
    """Publishes one public key, unless its `status` is changed."""
    private_key = ec.generate_private_key(ec.SECP256R1())
    published = jwt.algorithms.ECAlgorithm.to_jwk(private_key.public_key(), as_dict=True) | {"kid": "one"}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"keys": [published]}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.private_key, server.url = 200, private_key, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


async def test_tokens_are_checked_against_an_issuers_keys(serve, issuer, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = await serve(jwks_url=issuer.url, jwt_audience="everwas", jwt_issuer="the issuer")

    def signed(key=issuer.private_key, algorithm="ES256", kid="one", **claims):
        return client.using(token(key, algorithm, {"kid": kid}, **{"aud": "everwas", "iss": "the issuer"} | claims))

    issuer.status = 503
    assert "out of reach" in (await signed().reply(COUNT, g="north"))["errors"][0]["message"]
    issuer.status = 200
    assert await signed().one(COUNT, g="north") == {"totalCount": 0}
    for bad in (
        signed(ec.generate_private_key(ec.SECP256R1())),
        signed(ec.generate_private_key(ec.SECP384R1()), "ES384"),
        signed(SECRET, "HS256"),
        signed(kid="two"),
        signed(aud=None),
        signed(iss="another"),
    ):
        assert await bad.code(COUNT, g="north") == "UNAUTHENTICATED"


async def test_a_credential_learns_what_it_may_do(serve):
    client = await serve(api_keys=KEYS, jwt_secret=SECRET, jwt_own_group="user-{sub}", jwt_groups_claim="groups")
    expected = {
        "writer": ["the app", "WRITE", ["north"], None, None],
        "root": [None, "ADMIN", None, None, None],
        token(role="read", exp=4102444800): [
            "sela",
            "READ",
            ["north", "user-sela"],
            "user-sela",
            "2100-01-01T00:00:00Z",
        ],
    }
    for key, fields in expected.items():
        response = await client.using(key).post("{ viewer { name role groupIds ownGroupId expiresAt } }")
        assert list(response.json()["data"]["viewer"].values()) == fields
