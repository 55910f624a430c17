import shutil

import pytest
from transcripts import ID, call, image, jsonl, mapped, rendered, reply, result, session, user

from archive.render import html

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
ATTACK = (
    "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> "
    "![a](https://example.invalid/a.png) [b](javascript:window.ran=1) [REDACTED:password]"
)
FILES = session(
    user([{"type": "text", "text": ATTACK}, image(PIXEL)], gitBranch=ATTACK),
    reply(f"{ATTACK}\n\n```python\nimport os  # {'wide ' * 60}\n```"),
    reply(f"| a | b |\n|--:|---|\n| {'x' * 200} | 2 |"),
    call("e", "Edit", file_path=f"/shop/{'deep/' * 30}app.py", old_string="a", new_string=ATTACK),
    call("g", "Bash", command="git commit"),
    result("g", "[main abc1234] Raise the price"),
    call("t", "Agent", description="Count", prompt=ATTACK),
    result("t", "", toolUseResult={"agentId": "a1"}),
    user("thanks"),
    side={"subagents/agent-a1.jsonl": jsonl(reply("nested answer"))},
)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (program := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, env={"HOME": str(tmp_path_factory.mktemp("home"))})


@pytest.fixture
def page(browser, tmp_path):
    """Opens on the map. Fails a test whose page asks for anything, breaks its policy or runs a script."""
    (tmp_path / f"{ID}.html").write_text(rendered(html, FILES), encoding="utf-8")
    index = mapped(FILES)
    (tmp_path / "index.html").write_text(index, encoding="utf-8")
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto((tmp_path / "index.html").as_uri())
    yield page
    assert {url.rpartition("/")[2].partition("#")[0] for url in requests} <= {"index.html", f"{ID}.html"}
    assert not complaints
    assert page.evaluate("window.ran") is None
    page.close()


def test_the_map_leads_from_a_file_to_the_session_that_changed_it(page):
    assert "<script>" in page.inner_text(".timeline")
    assert "abc1234 Raise the price" in page.inner_text(".timeline")
    page.locator(".files p", has_text="app.py").get_by_role("link").click()
    page.wait_for_url(f"**/{ID}.html#t4")


def test_the_page_shows_text_as_text_and_pictures_as_pictures(page):
    page.click(".timeline h4 a")
    assert page.inner_text("#t1 p") == ATTACK
    assert page.eval_on_selector_all("img", "all => all.map(img => img.naturalWidth)") == [1]
    assert page.inner_text("#t1 mark") == "[REDACTED:password]"
    assert page.inner_text("pre .k") == "import"
    assert page.locator("a[href^=javascript]").count() == 0


def test_a_subagent_unfolds_under_its_call_and_the_outline_leads_to_a_prompt(page):
    page.click(".timeline h4 a")
    page.wait_for_selector("nav")
    assert not page.get_by_text("nested answer").is_visible()
    page.locator("summary", has_text="Count").click()
    assert page.get_by_text("nested answer").is_visible()
    page.click("nav >> text=thanks")
    assert page.inner_text(":target p") == "thanks"


def test_both_pages_follow_the_colour_scheme_and_fit_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("index", ID):
        page.goto(page.url.replace("index.html", f"{name}.html"))
        page.eval_on_selector_all("details", "all => all.forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for scheme, light in (("light", True), ("dark", False)):
            page.emulate_media(color_scheme=scheme)
            red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
            assert (red > 128) == light
