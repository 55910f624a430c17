import pytest
from transcripts import call, document, image, reply, result, session, summary_of, user

from archive.render import html, markdown, text
from archive.render import json as json_view
from archive.render.sharing import Anonymizer, excerpt

every_view = pytest.mark.parametrize("view", [text, markdown, html, json_view])


@every_view
def test_a_part_gives_away_nothing_about_the_other_turns(view):
    early = {"gitBranch": "hidden-branch", "timestamp": "2019-03-01T10:00:00Z"}
    files = session(
        {"type": "custom-title", "customTitle": "hidden title"},
        {"type": "pr-link", "prNumber": 7, "prUrl": "https://example.com/hidden/pull/7"},
        user("hidden request", **early),
        call("a", "Write", file_path="/shop/hidden.py"),
        call("b", "Bash", command="git commit"),
        user("shared request"),
        result("b", "[main abc1234] hidden commit"),
        user("summary of the hidden turns", isCompactSummary=True),
        call("c", "Write", file_path="/shop/shared.py"),
        reply("hidden ending"),
        side={"plans/a.md": b"hidden plan", "tool-results/a.txt": b"hidden output"},
    )
    shown = "".join(view.render(excerpt(document(files, range(4, 6))))).partition("</style>")
    shown = shown[0].partition("<style>")[0] + shown[2]
    assert "hidden" not in shown and "2019" not in shown
    assert shown.count("shared request") >= 2 and "shared.py" in shown  # once as the title


def test_a_part_with_no_prompt_is_named_by_its_numbers():
    assert excerpt(document(session(user("ask"), reply("a"), reply("b")), range(2, 99))).summary.title == "Turns 2-3"


@every_view
@pytest.mark.parametrize("home", ["/Users/kim.lee", "/home/kim.lee", "C:\\Users\\kim.lee", "/mnt/c/Users/kim.lee"])
def test_an_anonymized_session_has_no_home_folder_or_user_name(view, home):
    path = f"{home}/shop/app.py"
    files = session(
        user([{"type": "text", "text": f"fix {path}"}, image("+kim/lee+")], cwd=f"{home}/shop", gitBranch="kim.lee/a"),
        call("a", "Edit", file_path=path, old_string="by Kim Lee", new_string="x", extra={path: [path]}),
        call("b", "Bash", command="git commit; ls -l"),
        result("b", f'[main abc1234] For kim.lee\n-rw kim.lee staff -Users-kim-lee-shop "a\\nkim.lee" {path!r}'),
        reply("kimono and fleet"),
    )
    shown = "".join(view.render(Anonymizer.of(summary_of(files)).document(document(files))))
    assert "kimono and fleet" in shown and "fix ~/shop/app.py" in shown
    assert ("+kim/lee+" in shown) == (view in (html, json_view))  # an image's data is not text
    assert "kim" not in shown.lower().replace("kimono", "").replace("+kim/lee+", "")


def test_a_common_user_name_is_replaced_only_as_the_home_folder():
    cleaned = Anonymizer(["/root/shop"]).clean("the root cause is </root> in /root/shop, not /rooted")
    assert cleaned == "the root cause is </root> in ~/shop, not /rooted"


@pytest.mark.parametrize(
    ("home", "written", "cleaned"),
    [
        ("/home/kim", "/home/\x1b[Kk\x1b[Kim/a", "~/a"),  # as from grep --color
        ("/home/kim", "\x1b]8;;file:///home/kim/a\x07a", "a"),
        ("/home/kim", r"\033[1mkim \e[0;32mkim \u002fkim \x22kim", r"\033[1muser \e[0;32muser \u002fuser \x22user"),
        ("/home/kim", "?q=author%3Akim%20kim", "?q=author%3Auser%20user"),
        ("/Users/kim", "Kims-MacBook-Pro.local skims", "users-MacBook-Pro.local skims"),
        ("C:\\Users\\Kim Miller", r"C:\Users\KIMMIL~1\AppData Kim\ Miller", r"C:\Users\user\AppData user"),
    ],
)
def test_a_user_name_is_replaced_however_it_is_written(home, written, cleaned):
    assert Anonymizer([home]).clean(written) == cleaned


@pytest.mark.parametrize("home", ["/home/corp/kim", "/Volumes/Data/kim", "/u/kim"])
def test_a_home_folder_in_an_unusual_place_is_known_from_claude_codes_folder(home):
    summary = summary_of(session(user("hi", cwd=f"{home}/shop")))
    assert Anonymizer.of(summary, f"{home}/.claude").clean(f"kim in {home}/shop") == "user in ~/shop"
