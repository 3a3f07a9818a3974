import pytest
from websockets.exceptions import InvalidStatus

pytestmark = pytest.mark.any_store

APP, OTHER = "https://app.example", "https://other.example"
KEYS = [{"key": "root", "groups": ["*"], "role": "admin"}]


async def status(client, **headers):
    return (await client.post("{ __typename }", headers=headers)).status_code


async def test_without_credentials_the_host_must_be_ours(serve):
    client = await serve(allowed_hosts=["Memory"])
    for host in ("localhost:8000", "LOCALHOST", "127.0.0.1", "[::1]:8000", "memory:8000"):
        assert await status(client, host=host) == 200, host
    for host in ("rebound.example", "localhost.rebound.example", "127.0.0.1.rebound.example:80", "192.0.2.1"):
        assert await status(client, host=host) == 403, host


async def test_no_auth_allows_any_address_and_still_no_name(serve):
    client = await serve(no_auth=True)
    assert [await status(client, host=host) for host in ("192.0.2.1:8000", "rebound.example")] == [200, 403]


async def test_with_credentials_any_host_will_do(serve):
    assert await status((await serve(api_keys=KEYS)).using("root"), host="memory.example") == 200


async def test_without_credentials_another_site_can_run_nothing(serve):
    client = await serve(origins=[APP])
    assert [await status(client, origin=origin) for origin in (APP, client.url, OTHER, "null")] == [200, 200, 403, 403]
    from_elsewhere = {"sec-fetch-site": "cross-site", "accept": "text/html"}
    assert (await client.http.get("/graphql?query={__typename}", headers=from_elsewhere)).status_code == 403
    assert (await client.http.get("/graphql", headers=from_elsewhere)).status_code == 200


@pytest.mark.parametrize("keys", [None, KEYS])
async def test_one_setting_opens_cors_and_sockets_to_an_origin(serve, keys):
    client = (await serve(origins=[APP], api_keys=keys)).using("root")
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization,content-type"}
    for origin, allowed in [(APP, APP), (OTHER, None)]:
        preflight = await client.http.options("/graphql", headers=asking | {"origin": origin})
        assert preflight.headers.get("access-control-allow-origin") == allowed
    # A page can read why it was refused, too.
    response = await client.using("wrong").post("{ __typename }", headers={"origin": APP})
    assert response.headers["access-control-allow-origin"] == APP
    for origin in (APP, client.url):
        async with client.socket(origin=origin):
            pass
    with pytest.raises(InvalidStatus, match="403"):
        await client.connect(origin=OTHER)
