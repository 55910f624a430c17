import pytest
from kit import made_up_key
from leaky import password, random_text, stripe_key

from archive.recall.secrets.resemblance import resembles_secret


@pytest.mark.parametrize(
    "query",
    [
        made_up_key(),
        f'where is "{stripe_key()}" used',
        "AKIA" + random_text(0, 16).upper(),
        f"postgres://app:{password()}@db/shop",
        "Tr0ub4dor" + "&horse-91",
        "BEGIN RSA PRIVATE " + "KEY-----",
    ],
    ids=lambda query: query[:4],
)
def test_a_query_that_looks_like_a_secret(query):
    assert resembles_secret(query, was_found=True)


@pytest.mark.parametrize(
    "query",
    [
        "why did we drop the retry queue",
        "TestRun_Sync_TagRefsWarnsOnNg getUserByIdAndName XMLHttpRequest2",
        "src/api/v2/handlers/oauth2_callback.go:120",
        "62914bde-61c4-48fc-83bd-415bf4fcea37 9419515",
        "https://example.com:8080/a@b STRIPE_SECRET_KEY",
    ],
)
def test_an_ordinary_query(query):
    assert not resembles_secret(query, was_found=False)


def test_a_long_hash_is_an_id_if_it_was_found():
    digits = "0123456789abcdef" * 2
    assert resembles_secret(digits, was_found=False) and not resembles_secret(digits, was_found=True)
