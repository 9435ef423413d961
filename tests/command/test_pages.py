"""The review page and the report, in headless Chromium. Set REPJUDGE_SCREENSHOTS to a folder to keep pictures."""

import pytest
from support.browser import Browser
from support.reviews import HOSTILE, RUBRIC, answers, compared, graded, review_by_sheet, served, worth

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


def visit(browser, page):
    browser.open(page.url)
    browser.settle()


def pressed(browser):
    return browser.texts("button[aria-pressed=true]")


def assert_unharmed(browser):
    assert browser.value("window.hacked ?? document.querySelectorAll('img, body script').length") == 0
    assert browser.complaints == []


def test_grading_by_keyboard(browser, repjudge):
    rows = [graded({"id": HOSTILE, "question": f"{n} {HOSTILE}", "response": HOSTILE}, 4) for n in range(4)]
    repjudge.write_rows("in.jsonl", [row | {"helpful_reason": HOSTILE} for row in rows])
    (repjudge.folder / "mine.toml").write_text(RUBRIC)
    with served(repjudge, "in.jsonl", "--rubric", "mine.toml", "--share", 1, "-o", "out.jsonl") as page:
        visit(browser, page)
        assert browser.texts("#response") == [HOSTILE] and browser.texts("mark, .machine") == []
        assert browser.texts("dd") == ["Solves it fully.", "Does not address it."]
        browser.press("9", "2", "3", "n")
        browser.type("5u " + HOSTILE)
        assert pressed(browser) == ["2", "3"] and browser.texts("#count") == ["1 of 4 graded"]
        assert browser.texts("mark, .machine") == []
        browser.press("Escape", "r")
        assert browser.texts("mark") == [HOSTILE[:7]] and HOSTILE in browser.texts(".machine")[0]
        browser.screenshot("review")

        browser.press("Enter", "5", "5", "Enter", "1", "1", "u", "u")
        assert pressed(browser) == [] and browser.texts("#about b") == ["Row 2 of 4"]
        browser.press("ArrowLeft")
        assert browser.value("document.getElementById('note').value") == "5u " + HOSTILE
        browser.value("document.querySelectorAll('.levels button')[0].click()")
        browser.settle()
        assert_unharmed(browser)
        browser.value("document.getElementById('finish').click()")
        assert page.process.wait(60) == 0
    (row,) = (row for row in repjudge.read_rows("out.jsonl") if row["graded_by"] == "person")
    assert (row["helpful_human"], row["polite_human"], row["review_note"]) == (1, 3, "5u " + HOSTILE)


def test_chinese_a_scale_to_ten_and_a_server_that_is_gone(browser, repjudge):
    rubric = 'scale = [1, 10]\npass = 7\n[[aspects]]\nname = "态度"\ndescription = "礼貌、耐心地解决客户的问题。"\n'
    (repjudge.folder / "zh.toml").write_text(rubric, encoding="utf-8")
    row = {
        "问题": "我的快递到哪了？",
        "回答": "您好，包裹已到杭州，预计明天送达。",
        "态度_score": 8,
        "态度_quote": "您好",
    }
    repjudge.write_rows("in.jsonl", [row | {"total_score": 8, "passed": True, "flags": ["unstable"]}])
    with served(repjudge, "in.jsonl", "--rubric", "zh.toml", "--flagged", "--share", 0) as page:
        visit(browser, page)
        assert browser.texts("#finish, #response:lang(zh) mark") == ["完成", "您好"]
        browser.press("1", "0")
        assert pressed(browser) == ["10"]
        browser.call("Input.dispatchKeyEvent", type="keyDown", key="Process", code="Digit3")
        browser.settle()
        assert page.ask("row", index=0)["human"]["scores"] == [3]
        browser.screenshot("review-chinese")
        page.process.kill()
        page.process.wait()
        browser.press("4")
        assert "未保存" in browser.texts("#alert:not([hidden])")[0]


def test_pairs(browser, repjudge):
    repjudge.write_rows("in.jsonl", [compared(row, "b") for row in answers(2)])
    with served(repjudge, "in.jsonl", "--share", 1) as page:
        visit(browser, page)
        browser.press("t", "Enter", "a")
        assert pressed(browser) == ["A"] and browser.texts("#rival mark") == ["Other"]
        assert [page.ask("row", index=index)["human"]["winner"] for index in (0, 1)] == ["tie", "a"]
        browser.screenshot("review-pairs")
        assert_unharmed(browser)


def test_the_report(browser, repjudge):
    rows = [
        row | {"question": f"{n} {HOSTILE}", HOSTILE: [HOSTILE, "退款"][n % 2]} for n, row in enumerate(answers(200))
    ]
    repjudge.write_rows("in.jsonl", [graded(row, min(5, worth(row["response"]) + 1), ["<b>"]) for row in rows])
    review_by_sheet(repjudge, "in.jsonl")
    repjudge("report", "reviewed.jsonl", "--by", HOSTILE, "-o", "report.html")
    browser.open((repjudge.folder / "report.html").as_uri())
    assert browser.texts("h2") == [
        *["Distributions", f"By {HOSTILE}", "Flags", "Score against length", "Agreement with people"],
        *["Most disputed", "Worst", "Best"],
    ]
    assert len(browser.texts("article")) == 15 and all(HOSTILE in text for text in browser.texts("article"))
    assert browser.texts("article mark")[0] == "Worth 3" and browser.texts("b") == []
    assert browser.value("[...document.querySelectorAll('svg')].filter(svg => svg.getBBox().width > 200).length") == 8
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    assert len(browser.seen("Network.requestWillBeSent")) == 1
    browser.screenshot("report")
    assert_unharmed(browser)
