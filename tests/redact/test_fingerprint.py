import os
import subprocess
import sys
from pathlib import Path

import pytest

from archive.redact import canonical_code
from archive.redact.fingerprint import builtin_rules

CODE = '''"""About the rules."""
LIMIT = 16  # why
def find(text):
    """What it does."""
    if text:
        text = rf"a\\d{{{LIMIT:>3},}}" "b"
    return {**text, "#": None}
'''


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "redact/rules").mkdir(parents=True)
    (tmp_path / "redact/rules/a.py").write_text(CODE)
    (tmp_path / "redact/rules/words.txt").write_text("password\n")
    return tmp_path / "redact"


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("# why", "# another reason\n\n", False),
        ("About the rules", "Über", False),
        ('    """What it does."""\n', "", False),
        ('"#": None}', "\n'#': (None),\n}", False),
        ("16", "0x10", False),
        ('" "b"', 'b"', False),
        ("16", "17", True),
        ("16", "'16'", True),
        ('"#"', '"#x"', True),
        (">3", ">4", True),
        ("    return", "        return", True),
        ('**text, "#": None', '"#": text, **None', True),
    ],
)
def test_only_a_change_of_meaning_counts(rules, old, new, counts):
    before = builtin_rules(rules)
    assert old in CODE
    (rules / "rules/a.py").write_text(CODE.replace(old, new))
    assert (builtin_rules(rules) != before) == counts


@pytest.mark.parametrize(
    ("name", "counts"),
    [("rules/words.txt", True), ("rules/more/b.py", True), ("rules/__pycache__/a.pyc", False), (".DS_Store", False)],
)
def test_data_and_subfolders_count_but_leftovers_do_not(rules, name, counts):
    before = builtin_rules(rules)
    (rules / name).parent.mkdir(exist_ok=True)
    (rules / name).write_text("passcode\n")
    assert (builtin_rules(rules) != before) == counts


def test_a_damaged_or_unwritable_cache_changes_nothing(rules, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    expected = builtin_rules(rules)
    (cache,) = tmp_path.glob("cache/*/*")
    cache.write_bytes(cache.read_bytes()[:-3])
    assert builtin_rules(rules) == expected
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    assert builtin_rules(rules) == expected


def test_a_later_process_loads_neither_the_engine_nor_the_parser():
    expected = builtin_rules().hex()
    code = (
        "import sys; from archive.redact.fingerprint import builtin_rules;"
        "print(builtin_rules().hex(), *sorted(name for name in sys.modules if name.startswith('archive.redact.')))"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert output.split() == [expected, "archive.redact.fingerprint"]


def test_the_newest_python_reads_the_rules_in_the_same_way():
    if not (newest := os.environ.get("ARCHIVE_TEST_NEWEST_PYTHON")):
        pytest.skip("needs a second version of Python")
    code = (
        "import pathlib, runpy, sys; canonical = runpy.run_path(sys.argv[1])['canonical'];"
        "print([canonical(path.read_bytes()) for path in sorted(pathlib.Path(sys.argv[1]).parent.rglob('*.py'))])"
    )
    ours, theirs = (
        subprocess.run([python, "-c", code, Path(canonical_code.__file__)], capture_output=True, check=True).stdout
        for python in (sys.executable, newest)
    )
    assert ours.split(b"(") == theirs.split(b"(")
