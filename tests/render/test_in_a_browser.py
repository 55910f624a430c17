import shutil
from dataclasses import replace

import pytest
from transcripts import ID, call, document, image, jsonl, mapped, record, reply, result, session, user

from archive.render import html

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
ATTACK = (
    "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> "
    "![a](https://example.invalid/a.png) [b](javascript:window.ran=1) [REDACTED:password]"
)
LONG_TOOL = "mcp__plugin_browser_automation__take_full_page_screenshot"
FILES = session(
    user("<command-name>/clear</command-name>"),
    user([{"type": "text", "text": ATTACK}, image(PIXEL)], gitBranch=ATTACK),
    reply(f"{ATTACK}\n\n```python\nimport os  # {'wide ' * 60}\n```"),
    reply(f"| a | b |\n|--:|---|\n| {'x' * 200} | 2 |"),
    call("e", "Edit", file_path=f"/shop/{'deep/' * 30}app.py", old_string="a", new_string=ATTACK),
    call("g", "Bash", command="git commit"),
    result("g", "[main abc1234] Raise the price"),
    call("t", "Agent", description="Count", prompt=ATTACK),
    result("t", "", toolUseResult={"agentId": "a1"}),
    user("thanks"),
    record("assistant", [{"type": "thinking", "thinking": "musing " * 40 + "quokka [REDACTED:password]"}]),
    reply("Checking."),
    call("m", LONG_TOOL, file_path="/shop/" + "folder/" * 9 + "last.py"),
    *(call(f"r{n}", "Bash", command=f"make target{n}") for n in range(4)),
    result("r1", "no rule for [REDACTED:password]", failed=True),
    user("so far: [REDACTED:password]", isCompactSummary=True),
    user("first try", parentUuid="fork"),
    call("w", "Bash", command="false"),
    result("w", "", failed=True),
    user("second try", parentUuid="fork"),
    *(reply("filler\n\n" * 20) for _ in range(5)),
    reply("The final answer." + "\n\nfiller" * 40),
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
    markup = "".join(html.render(replace(document(FILES), map_address="index.html")))
    (tmp_path / f"{ID}.html").write_text(markup, encoding="utf-8")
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
    page.wait_for_url(f"**/{ID}.html#t5")


def test_the_page_shows_text_as_text_and_pictures_as_pictures(page):
    page.click(".timeline h4 a")
    assert page.inner_text("#t2 p") == ATTACK
    assert page.eval_on_selector_all("img", "all => all.map(img => img.naturalWidth)") == [1]
    assert page.inner_text("#t2 mark") == "[REDACTED:password]"
    assert page.inner_text("pre .k") == "import"
    assert page.locator("a[href^=javascript]").count() == 0


def test_a_subagent_unfolds_under_its_call_and_the_outline_leads_to_a_prompt(page):
    page.click(".timeline h4 a")
    page.wait_for_selector("nav")
    assert not page.get_by_text("nested answer").is_visible()
    page.locator("summary", has_text="Count").click()
    assert page.get_by_text("nested answer").is_visible()
    page.click("nav >> text=thanks")
    assert page.inner_text(":target > p") == "thanks"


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


@pytest.fixture
def opened(page):
    page.click(".timeline h4 a")
    page.wait_for_selector(".up", state="attached")
    return page


def is_on_screen(element):
    box = element.bounding_box()
    return element.is_visible() and 0 <= box["y"] < element.page.viewport_size["height"]


def test_the_outline_runs_from_the_first_request_to_the_last_reply(opened):
    assert opened.locator("nav li").first.inner_text().startswith("<script>")
    opened.locator("nav a").last.click()
    assert is_on_screen(opened.get_by_text("The final answer."))


def test_the_outline_comes_early_in_the_tab_order_and_the_keyboard_then_scrolls_the_page(opened):
    for _ in range(2):  # the first stop is the link to the map
        opened.keyboard.press("Tab")
    assert opened.locator("nav a:focus").count() == 1
    opened.set_viewport_size({"width": 1200, "height": 200})  # so that the outline can scroll too
    opened.click("nav >> text=thanks")
    before = opened.evaluate("scrollY")
    opened.keyboard.press("PageDown")
    opened.wait_for_function("before => scrollY > before", arg=before, timeout=5000)


def test_every_turn_has_a_link_and_changes_lead_to_their_turns(opened):
    ids = opened.eval_on_selector_all("main [id]", "all => all.map(each => each.id)")
    assert ids == [f"t{number}" for number in range(1, document(FILES).summary.turns + 1)]
    assert opened.locator("#t3").get_by_role("link", name="#3").is_visible()
    opened.click(".outcome > summary")
    for name, turn in ("Raise the price", "git commit"), ("app.py", "Edit"):
        opened.locator(".outcome").get_by_role("link", name=name).click()
        assert turn in opened.inner_text(":target > summary")


def test_the_page_leads_back_to_the_map_which_has_the_same_number_of_prompts(opened):
    assert opened.text_content("nav h2") == f"{opened.locator('nav li').count()} prompts" == "4 prompts"
    opened.get_by_role("link", name="All sessions").click()
    assert "4 prompts" in opened.inner_text(".details")


def test_every_fold_that_hides_a_marker_or_a_failed_call_says_so(opened):
    opened.eval_on_selector_all("details", "all => all.forEach(fold => fold.open = true)")
    for hidden, word, least in ("mark", "redacted", 6), (".failure", "failed", 2):
        summaries = opened.locator(f"details:has({hidden}) > summary").all_inner_texts()
        assert len(summaries) >= least and all(word in summary for summary in summaries)
    assert "redacted" not in opened.inner_text(".rewound > summary")


def test_a_short_command_has_a_code_block(opened):
    opened.click("#t6 > summary b")
    opened.click("#t6 .body > pre", click_count=3)
    assert opened.evaluate("getSelection().toString()").strip() == "git commit"
    assert opened.get_by_text("[main abc1234]").is_visible()


def test_finding_a_word_in_the_page_opens_the_thinking_that_has_it(opened):
    thought = opened.locator(".thinking p")
    assert not thought.is_visible() and "musing" not in opened.inner_text(".thinking > summary")
    opened.goto(f"{opened.url}#:~:text=quokka")  # a link to text reveals it in the same way as find-in-page
    thought.wait_for(timeout=5000)


def test_on_a_phone_names_are_whole_and_the_arrow_and_the_map_lead_on(opened):
    opened.set_viewport_size({"width": 360, "height": 700})
    opened.click(".run > summary b")
    names = opened.locator(".run .row > summary", has_text=LONG_TOOL).locator("b, span")
    assert names.evaluate_all("all => all.map(name => name.scrollWidth <= name.clientWidth)") == [True, True]
    opened.click(".last")
    opened.click(".up")
    assert is_on_screen(opened.locator("nav h2"))
    opened.click(".back")
    opened.click(".to-files")
    assert is_on_screen(opened.locator(":target h2"))
