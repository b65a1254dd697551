import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from phonoprime.report import Curve, Result, write_html
from phonoprime.text.languages import get_language

ZH = get_language("zh")
MARKUP = "</script><img src=x onerror=alert(1)>"
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")

# Works the page's controls, and leaves what it saw in the title.
VISITOR = """<script>
const seen = {};
const text = (query) => [...document.querySelectorAll(query)].map((node) => node.textContent);
const enter = (id, value, event) => {
  byId(id).value = value;
  byId(id).dispatchEvent(new Event(event));
};
seen.first = [text("#count")[0], text("#list article").length, text("#list .h")[0]];
byId("next").click();
seen.second = text("#count")[0];
enter("search", "之关", "input");
seen.found = text("#count")[0];
enter("search", "", "input");
enter("result", byId("result").options[1].value, "change");
seen.other = [".id", ".s", ".d", ".i"].map((query) => text("#list " + query));
seen.images = document.images.length;
document.title = JSON.stringify(seen);
</script>"""


def page(tmp_path, *arguments):
    write_html(tmp_path / "new" / "report.html", *arguments)
    return (tmp_path / "new" / "report.html").read_text(encoding="utf-8")


def test_the_page_refers_to_no_other_file(tmp_path, result):
    html = page(tmp_path, [result("base", 3)], ZH)
    assert not re.search(r'src=|href="[^#]|url\(|https?:', html)


def test_charts_appear_when_there_is_something_to_draw(tmp_path, result):
    assert "<svg" not in page(tmp_path, [result("base", 3)], ZH, [Curve("empty", [], [])])
    curves = [Curve("s2p", [10, 20, 30], [90, float("nan"), 40]), Curve("p2g", [0], [0])]
    html = page(tmp_path, [result("base", 72), result("base", 36, hours=50)], ZH, curves)
    assert html.count("<svg") == 3
    assert "s2p: 40.0% at 30" in html
    assert "base (g): 5.0% at 50" in html


def test_users_text_is_never_markup(tmp_path):
    results = [Result(MARKUP, MARKUP, MARKUP, 1, {MARKUP: "你好"}, {MARKUP: MARKUP})]
    assert "<img" not in page(tmp_path, results, ZH, [Curve(MARKUP, [1], [1])])


def test_urdu_runs_from_right_to_left(tmp_path):
    results = [Result("base", "g", "test", 1, {"a": "یہ کتاب ہے"}, {"a": "یہ کتاب"})]
    assert 'lang="ur" dir="rtl"' in page(tmp_path, results, get_language("ur"))


@pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
def test_alignments_can_be_paged_and_searched_in_a_browser(tmp_path, result):
    other = Result("base", "g", "other", 10, {MARKUP: "我𠮷们去北京"}, {MARKUP: "我们来北京啊"})
    path = tmp_path / "visited.html"
    path.write_text(page(tmp_path, [result("base", 7), other], ZH) + VISITOR, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [BROWSER, *flags, f"--user-data-dir={tmp_path}/profile", "--dump-dom", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    assert json.loads(unescape(re.search("<title>(.*?)</title>", dom)[1])) == {
        "first": ["1 to 50 of 120", 50, "至之"],
        "second": "51 to 100 of 120",
        "found": "1 to 7 of 7",
        "other": [[MARKUP], ["去来"], ["𠮷"], ["啊"]],
        "images": 0,
    }
