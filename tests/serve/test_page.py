from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=30_000)
pytestmark = pytest.mark.usefixtures("fuzzing")  # it takes long, so it starts here and runs alongside


@contextmanager
def visiting(browser, server, place="", width=1200):
    """A page that raises no error, opens no dialog, and asks no one but its own server."""
    with browser.new_context(viewport={"width": width, "height": 800}) as context:
        page, troubles, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: troubles.append(dialog))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{server.url}/{place}")
        yield page
        assert not troubles and all(url.startswith(server.url) for url in requests)
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def titles(page, name):
    return page.locator(f"#{name} a")


def test_rating_by_keyboard_changes_the_list_and_gives_reasons(browser, server, films):
    with visiting(browser, server) as page:
        expect(titles(page, "picks")).to_have_text(films.recommend(history={})["title"].tolist())
        for _ in range(4):
            page.keyboard.press("Tab")
        page.keyboard.type("vesta retu")
        expect(titles(page, "you-found")).to_have_text(["Return to Vesta (Sci-Fi)"])
        for key in ("Enter", "ArrowRight", "ArrowRight", "ArrowRight", "Space"):
            page.keyboard.press(key)
        history = {"Return to Vesta": 4}
        first = films.recommend(history=history)
        expect(titles(page, "picks")).to_have_text(first["title"].tolist())
        expect(page.locator("#picks li").first).to_contain_text("Because you rated Return to Vesta 4/5")

        page.locator("#picks button").first.press("5")
        history[first.items[0]] = 5
        expect(titles(page, "picks")).to_have_text(films.recommend(history=history)["title"].tolist())
        expect(page.locator("#picks li").first.get_by_label("Rate 5")).to_be_focused()

        page.reload()
        page.get_by_label("Rank by").select_option("rating")
        by_rating = films.recommend(history=history, by="rating")
        expect(titles(page, "picks")).to_have_text(by_rating["title"].tolist())
        page.locator("#mine [aria-pressed=true]").first.click()
        expect(titles(page, "mine")).to_have_count(1)
        page.get_by_role("button", name="Clear all").click()
        expect(page.locator("#picks-heading")).to_have_text("Popular with everyone")


def test_looking_up_a_user_and_browsing_similar_items_on_a_phone(browser, server, films):
    with visiting(browser, server, "#user", width=340) as page:
        expect(titles(page, "theirs")).to_have_text(films.recommend(1)["title"].tolist())
        page.get_by_label("A user").fill("nobody")
        page.keyboard.press("Enter")
        expect(page.locator("#seen-note")).to_have_text('The model knows no user "nobody".')
        titles(page, "theirs").first.click()
        alike = films.similar_items(films.recommend("nobody").items[0])
        expect(titles(page, "alike")).to_have_text(alike["title"].tolist())
        titles(page, "alike").first.press("Enter")
        expect(page.locator("#alike-heading")).to_have_text(f"Most like {alike['title'][0]}")
        page.go_back()
        expect(titles(page, "alike")).to_have_text(alike["title"].tolist())


def test_hostile_titles_stay_text_and_odd_ids_stay_whole(browser, spare_server, awkward):
    spare_server.switch_to(awkward)
    with visiting(browser, spare_server, width=340) as page:
        history = {}
        for item in ("0042", "42", "NA", "9007199254740993", "__proto__", '"item":7', "a/b?c=d&e#f %2F+"):
            name = awkward.data.titles[awkward.items.position(item)] or f"Item {item}"
            page.get_by_placeholder("Search titles").first.fill(item)
            expect(titles(page, "you-found").first).to_have_text(name)
            with page.expect_request("**/recommend") as sent:
                page.locator("#you-found").get_by_label("Rate 5").first.click()
            history[item] = 5
            assert sent.value.post_data_json["history"] == history
        expect(page.locator("main img, main b")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        titles(page, "mine").first.click()
        expect(page.locator("#alike-heading")).to_have_text(f"Most like {name}")


def test_a_model_of_clicks_has_no_stars_and_its_long_ids_are_not_rounded(browser, spare_server, clicks):
    spare_server.switch_to(clicks)
    with visiting(browser, spare_server) as page:
        page.get_by_placeholder("Search ids").first.fill("9007199254740993")
        expect(titles(page, "you-found")).to_have_text(["Item 9007199254740993"])
        page.locator("#you-found").get_by_role("button", name="Add").click()
        expected = [f"Item {item}" for item in clicks.recommend(history=[9007199254740993]).items]
        expect(titles(page, "picks")).to_have_text(expected)
        expect(page.locator("#picks li").first).to_contain_text("Because you chose Item 9007199254740993")
        expect(page.locator("#picks")).not_to_contain_text("predicted")


def test_the_page_asks_for_the_token(browser, guarded):
    with visiting(browser, guarded) as page:
        page.get_by_label("its token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not the server")
        page.get_by_label("its token").fill("open-sesame")
        page.keyboard.press("Enter")
        expect(titles(page, "picks")).to_have_count(10)
