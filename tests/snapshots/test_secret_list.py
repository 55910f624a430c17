import json
from base64 import b64encode

import pytest
from leaky import listed, password, random_text, stripe_key

from archive.redact.secrets import Confidence, Secret
from archive.snapshots import secret_list


@pytest.mark.parametrize(
    ("value", "kind", "has_hint"),
    [
        (random_text(0, 40), "secret", True),
        (random_text(0, 20).encode().hex(), "token", True),
        (random_text(0, 19), "token", False),
        (random_text(0, 40), "password", False),
        (random_text(0, 40), "value", False),
        (random_text(0, 40), "my-rule", False),
        ("correct-horse-" + "battery-staple", "secret", False),
        (b64encode(f"kim:ñ{password()}".encode()).decode(), "token", False),
    ],
    ids=range(8),
)
def test_only_a_long_generated_token_has_a_hint(value, kind, has_hint):
    assert secret_list.hint(Secret(value, kind, Confidence.CERTAIN, "", 0)) == value[-4:] * has_hint


def test_beyond_the_limit_secrets_are_listed_only_by_kind(machine):
    live = machine.session(" ".join(map(stripe_key, range(5))))
    machine.run("sync", before=lambda: setattr(secret_list, "MOST_LISTED", 3))
    live.sweep()
    (snapshot,) = machine.snapshots()
    assert json.loads(machine.opened(snapshot)["meta.json"])["secrets"][3:] == [{"kind": "stripe-key"}]
    assert len(listed(machine)) == 4
    assert "Cannot tell" in machine.run("secrets", "--value", "-", stdin=stripe_key(4).encode()).out
