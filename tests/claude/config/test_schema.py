import json

import pytest
from client_settings import ACCEPTED, REJECTED

from archive.claude.config.schema import rejected_values
from archive.claude.config.settings_file import parse


@pytest.mark.parametrize(("values", "setting"), REJECTED, ids=json.dumps)
def test_a_rejected_value_is_named(values, setting):
    assert next(rejected_values(parse(json.dumps(values)))).setting == setting


@pytest.mark.parametrize("values", ACCEPTED, ids=json.dumps)
def test_what_the_client_skips_or_accepts_is_not_rejected(values):
    assert list(rejected_values(parse(json.dumps(values)))) == []
