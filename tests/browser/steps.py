"""What a user does in the browser."""

from playwright.sync_api import expect


def settle(tab):
    tab.wait_for_timeout(400)  # for the server to notice the last action
    tab.wait_for_selector("[data-test-script-state=notRunning]")


def open_page(tab, name):
    tab.get_by_test_id("stSidebar").get_by_role("link", name=name).click()
    expect(tab.get_by_role("heading", name=name, exact=True)).to_be_visible()
    settle(tab)


def choose(tab, label, option):
    box = tab.get_by_role("combobox", name=label)
    box.wait_for()
    settle(tab)
    box.click()
    box.fill(option)
    tab.get_by_role("option", name=option, exact=True).click()
    tab.locator("h1").click()  # closes the list
    settle(tab)


def enter(tab, label, value):
    tab.get_by_role("spinbutton", name=label).fill(value)
    tab.keyboard.press("Enter")
    settle(tab)


def download(tab, label, folder):
    with tab.expect_download() as pending:
        tab.get_by_role("button", name=label).click()
    pending.value.save_as(path := folder / pending.value.suggested_filename)
    return path


def limit_slider(tab):
    return tab.locator(".board input")


def thumb_at(tab, position):
    """Where on the screen the thumb is at one of the positions from 0 to 100."""
    track = tab.locator(".board .stretches").bounding_box()
    return track["x"] + track["width"] * position / 100, track["y"] + 4
