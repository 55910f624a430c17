"""Secrets that depend on a heading far above them, or on a call long before them."""

import json

import pytest
from redact.samples import ENCODINGS, TRANSCRIPT, WRAPPINGS, fill, leaks, record, redacted

from archive.content import CHUNK
from archive.redact.rules.answers import QUERIES

TABLES = {
    "commas": ("id,email,password,role", "{n},u{n}@corp.io,{secret},admin"),
    "semicolons": ("id;password", "{n};{secret}"),
    "tabs": ("id\tuser\tapi_key", "{n}\tu{n}\t{secret}"),
    "first column": ("password,user", "{secret},u{n}"),
    "quoted": ('"name","Password","note"', '"Doe, J","{secret}","say ""hi"""'),
    "markdown": ("| user | password |\n|---|---|", "| u{n} | `{secret}` |"),
    "psql": (" id | password | role\n----+----------+-----", "{n:3} | {secret} | admin"),
    "mysql": ("+---+---+\n| id | token |\n+---+---+", "| {n} | {secret} |"),
    "boxes": ("┌──┬──┐\n│ id │ password │\n├──┼──┤", "│ {n} │ {secret} │\n├──┼──┤"),
    "sqlite": ("id|user|password", "{n}|u{n}|{secret}"),
    "aligned": ("NAME   SECRET                 AGE", "u{n:<4}  {secret}   3d"),
    "insert": ("INSERT INTO users (id, name, password) VALUES", "({n}, 'O''Hara (jr)', '{secret}'),"),
    "copy": ("COPY public.users (id, password, role) FROM stdin;", "{n}\t{secret}\tadmin"),
    "html": ("<table><tr><th>User</th><th>Password</th></tr>", "<tr><td>u{n}</td><td><b>{secret}</b></td></tr>"),
    "html in lines": (
        '<tr>\n  <th class="wide">API key</th>\n  <th>Owner</th>\n</tr>\n</thead>',
        '<tr>\n  <td class="wide">\n    {secret}\n  </td>\n  <td>u{n}</td>\n</tr>',
    ),
    "yaml list": ("service:\n  api_keys:", "    - {secret}"),
    "yaml list at the margin": ("tokens:", "- '{secret}'"),
    "yaml mapping": ("api_keys:", "  client{n}: {secret}"),
    "json list": ('"api_keys": [', '  "{secret}",'),
    "kubernetes": ("apiVersion: v1\ndata:", "  entry{n}: {secret}"),
    "recovery codes": ("Your recovery codes:\n", "{secret}"),
}


def table(shape, rows, rng):
    heading, row = TABLES[shape]
    secrets = [fill("<a9>7<a10>", rng) for _ in range(rows)]
    return "\n".join([heading, *(row.format(n=n, secret=secret) for n, secret in enumerate(secrets))]), secrets


@pytest.mark.parametrize("shape", TABLES)
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_every_row_loses_its_secret_and_nothing_else(redactor, shape, wrapping, rng):
    text, secrets = table(shape, 300, rng)
    name, data = WRAPPINGS[wrapping](text)
    result = redacted(redactor, {name: data})[name]
    assert [secret for secret in secrets if secret.encode() in result] == []
    assert result.count(b"[REDACTED:") == len(secrets)


@pytest.mark.parametrize(
    "template", ["API_KEYS={}", "tokens = [{}]", "INSERT INTO t (password) VALUES {};"], ids=["env", "list", "insert"]
)
def test_a_list_on_one_line_may_be_of_any_length(redactor, template, rng):
    secrets = [fill("<a24>", rng) for _ in range(1000)]
    item = {"A": "{}", "t": '"{}"', "I": "('{}')"}[template[0]]
    result = redacted(redactor, {TRANSCRIPT: record(template.format(",".join(map(item.format, secrets))))})
    assert result[TRANSCRIPT].count(b"[REDACTED:") == len(secrets)


def test_a_table_goes_on_from_one_window_to_the_next(redactor, rng):
    secrets = [fill("<a12>", rng) for _ in range(1100)]
    rows = "".join(f"{'x' * (CHUNK // 500)},{secret}\n" for secret in secrets)
    result = redacted(redactor, {"a.csv": f"note,password\n{rows}".encode()})["a.csv"]
    assert result.count(b",[REDACTED:password]\n") == len(secrets)


def test_a_wide_table_with_a_broken_row_is_read_to_its_end(redactor, rng):
    others, secrets = [f"column {n}" for n in range(60)], [fill("<a12>", rng) for _ in range(2)]
    first, second = (" | ".join([*others, secret, *others]) for secret in secrets)
    text = "\n".join([" | ".join([*others, "password", *others]), "---+---", first, "wrapped", second])
    assert not any(leaks(secret, redacted(redactor, {"a": text.encode()})["a"]) for secret in secrets)


def test_a_table_ends_with_its_string(redactor, rng):
    data = record(f"user,password\njo,{fill('<a12>', rng)}") + record("kim,walrus2024")
    assert redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT].endswith(record("kim,walrus2024"))


@pytest.mark.parametrize("shape", ["commas", "psql", "insert", "html", "yaml list"])
@pytest.mark.parametrize("encoding", ["base64", "base64 in lines"])
@pytest.mark.parametrize("wrapping", ["prompt", "side file"])
def test_a_table_inside_base64_is_read_to_its_end(redactor, shape, encoding, wrapping, rng):
    text, secrets = table(shape, 1500, rng)
    name, data = WRAPPINGS[wrapping](ENCODINGS[encoding](text))
    result = redacted(redactor, {name: data, "b": " ".join(secrets).encode()})
    assert [secret for secret in secrets if secret.encode() in result["b"]] == []
    assert result[name].count(b"[REDACTED:") >= len(secrets)


def exchange(tool_input, output, between=b""):
    call = record([{"type": "tool_use", "id": "toolu_1", "name": "Tool", "input": tool_input}])
    return call + between + record([{"type": "tool_result", "content": output, "tool_use_id": "toolu_1"}])


@pytest.mark.parametrize(
    ("tool_input", "output"),
    [
        ({"command": "echo $DB_PASSWORD"}, "{}"),
        ({"description": "Look", "command": "cd ${HOME}/app && printenv API_TOKEN"}, "{}\n"),
        ({"command": "cat /run/secrets/main"}, "{}"),
        ({"command": "cat config/master.key"}, "{}"),
        ({"command": "gh auth token"}, "{}"),
        ({"command": "kubectl create token default"}, "{}"),
        ({"command": "az acr credential show -n main --query passwords[0].value -o tsv"}, "{}"),
        ({"command": "curl -s https://id.corp.io | jq -r '.data.access_token'"}, "{}"),
        *(({"command": query.example}, "{}") for query in QUERIES),
        ({"command": "gcloud secrets versions access latest --secret=main"}, "WARNING: an update is available\n{}"),
        ({"command": "aws secretsmanager get-secret-value --secret-id main --query SecretString"}, '"{}"'),
        ({"command": "doppler secrets get MAIN --plain"}, "{}"),
        ({"command": "kubectl get secret main -o jsonpath='{.data.dsn}' | base64 -d"}, "{}"),
        ({"command": "vault kv get -field=value app/main"}, "{}"),
        ({"file_path": "/srv/app/db_password.txt"}, "     1→{}\n     2→\n<system-reminder>\nMind\n</system-reminder>"),
        ({"file_path": "/home/jo/.vault-token"}, [{"type": "text", "text": "1\t{}"}]),
    ],
)
def test_what_a_tool_was_asked_for_is_removed_from_its_result(redactor, tool_input, output, rng):
    secret = fill("<a24>", rng)
    other = record([{"type": "tool_result", "content": fill("<h40>", rng), "tool_use_id": "toolu_2"}]) * 200
    data = exchange(tool_input, json.loads(json.dumps(output).replace("{}", secret)), other)
    result = redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT]
    assert not leaks(secret, result)
    assert other in result


@pytest.mark.parametrize(
    ("tool_input", "output"),
    [
        ({"command": "echo $DB_PASSWORD | sha256sum | cut -c1-64"}, "<h64>"),
        ({"command": "echo $API_TOKEN"}, "unset"),
        ({"command": "T=$(jq -r .access_token a.json); ./create-order"}, "<uuid>"),
        ({"command": "jq -r .key object.json"}, "<h32>"),
        ({"command": "jq .usage.input_tokens a.json"}, "182340"),
        ({"command": "kubectl get secrets -o name"}, "secret/walrus-2024\nsecret/kayak-2025"),
        ({"file_path": "/srv/app/password.py"}, "     1→walrus2024"),
    ],
)
def test_other_results_stay(redactor, tool_input, output, rng):
    data = exchange(tool_input, fill(output, rng))
    assert redacted(redactor, {TRANSCRIPT: data})[TRANSCRIPT] == data
