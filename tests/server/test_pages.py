import pytest

pytestmark = pytest.mark.any_store


@pytest.mark.parametrize("path", ["/", "/graphql"])
async def test_a_page_may_run_only_its_own_scripts_and_call_only_its_own_server(client, path):
    response = await client.http.get(path, headers={"accept": "text/html"})
    policy = dict(rule.split(" ", 1) for rule in response.headers["content-security-policy"].split("; "))
    assert policy["script-src"] == policy["connect-src"] == "'self'"
    assert policy["default-src"] == policy["base-uri"] == policy["frame-ancestors"] == "'none'"
