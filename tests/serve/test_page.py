import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
FAKE_MICROPHONE = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]

pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium")
expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=FAKE_MICROPHONE)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    page.close()
    assert not faults


def test_choose_a_file_click_a_word_and_download_each_format(page, url, clip):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(url)
    page.set_input_files("#file", clip)
    expect(page.locator(".word")).to_have_text(list("今天下雨"))
    page.evaluate("() => { player.onseeking = () => (window.soughtTo = player.currentTime); }")
    page.click(".word >> text=雨")
    assert 0.4 < page.wait_for_function("() => window.soughtTo").json_value() < 1.2
    for suffix in "txt", "srt", "vtt", "json", "TextGrid", "eaf":
        with page.expect_download() as download:
            page.click(f"[data-format={suffix}]")
        assert download.value.suggested_filename == f"rain.{suffix}"
        assert "今天下雨" in download.value.path().read_text(encoding="utf-8")
    assert all(address.startswith((url, "blob:", "data:")) for address in requested)


def test_a_dropped_files_name_stays_text_and_its_error_is_shown(page, url):
    page.goto(url)
    expect(page.locator("#model")).to_contain_text("Chinese")
    files = page.evaluate_handle(
        """() => {
            const transfer = new DataTransfer();
            transfer.items.add(new File(["x"], "<img src=x>"));
            return transfer;
        }"""
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    expect(page.locator("#status.error")).to_contain_text("cannot read the audio")
    assert page.locator("img").count() == 0


def test_a_recording_from_the_microphone_is_transcribed(page, url):
    page.goto(url)
    page.click("#record")
    expect(page.locator("#record")).to_have_text("Stop")
    page.wait_for_timeout(1200)
    page.click("#record")
    expect(page.locator("#downloads")).to_be_visible()


def test_the_page_asks_for_the_key(page, start_server, clip):
    page.goto(start_server("secret", 4, 10**6))
    page.fill("#key", "secret")
    page.set_input_files("#file", clip)
    expect(page.locator("#transcript")).to_contain_text("今天下雨")
