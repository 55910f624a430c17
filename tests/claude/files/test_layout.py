import pytest

from archive.claude.files.folder_name import folder_name
from archive.claude.transcript.compare import Relation, compare


@pytest.mark.parametrize(
    ("project", "folder"),
    [
        ("my.app v2", "my-app-v2"),
        (".hidden/A-b_c", "-hidden-A-b-c"),
        ("项目", "--"),
        ("a😀b", "a--b"),
        ("nfd-cafe\u0301", "nfd-cafe-"),
        ("a" * 190, "a" * 190),
        ("a" * 191, "a" * 190 + "-eqpw1w"),
        ("x_y/" + "c" * 200, "x-y-" + "c" * 186 + "-8ci2se"),
        ("😀/" + "d" * 200, "---" + "d" * 187 + "-tb6lax"),
        ("cafe\u0301/" + "f" * 200, "cafe--" + "f" * 184 + "-eyauuo"),
    ],
)
def test_folder_names_are_those_of_the_client(project, folder):
    assert folder_name(f"/tmp/demo/{project}") == f"-tmp-demo-{folder}"


@pytest.mark.parametrize(
    ("mine", "theirs", "relation"),
    [
        (b"aa\nbb\n", b"aa\nbb", Relation.SAME),
        (b"aa\nbb\n", b"aa\n", Relation.AHEAD),
        (b"aa\nbb\n", b"aa\nb", Relation.AHEAD),
        (b"aa\nbb\ncc", b"aa\nb", Relation.AHEAD),
        (b"", b"aa", Relation.BEHIND),
        (b"aa\nb\ncc", b"aa\nbb", Relation.DIVERGED),
        (b"aa\nb\ncc", b"aa\nbb\ncc", Relation.DIVERGED),
        (b"aa\nbb\ncc", b"aa\nxx", Relation.DIVERGED),
    ],
)
def test_a_cut_line_is_excused_only_at_the_end(mine, theirs, relation):
    assert compare([mine], [theirs], lambda *_: False) is relation
