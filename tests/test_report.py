"""What a benchmark writes, and its page in a real browser."""

import json
import re
import shutil

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from maze_gaze_env import Scanpaths, read_scanpaths
from maze_gaze_train import benchmark

SCRIPT = "<script>window.hacked=1</script>"


class Crasher:
    def reset(self, n, seed=None):
        raise RuntimeError("<b>boom</b>")

    def act(self, obs):
        pass


@pytest.fixture(scope="module")
def results(simulated_people):
    names = {"P0": SCRIPT, "P1": "=1+1", "P2": "$\\bad$ [/red]"}
    fixations = simulated_people.fixations.with_columns(pl.col("subject").replace(names))
    with_a_gap = fixations.filter((pl.col("subject") != SCRIPT) | (pl.col("stimulus") != "m1"))
    people = Scanpaths(with_a_gap.sort("stimulus", maintain_order=True), mazes=simulated_people.mazes)
    agents = {"random": "random", "path-follower": "path-follower", "=2+2": "center", "crash": Crasher()}
    return benchmark(agents, humans=people, runs=2, metrics=["dtw", "frechet", "multimatch"])


@pytest.fixture(scope="module")
def report(results, tmp_path_factory):
    return results.save(tmp_path_factory.mktemp("report") / "results")


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, report):
    page, errors = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((report / "report.html").as_uri())
    yield page
    assert not errors and not page.evaluate("window.hacked")
    page.close()


def test_the_files_are_offline_and_keep_text_as_text(report, results):
    text = (report / "report.html").read_text()
    assert text.count("<script>") == 1 and "<b>boom" not in text
    assert not re.search(r"(src|href)=\"(?!data:|#)", text)
    assert {file.stem for file in report.glob("*.svg")} == {"scanpaths", "distances", "behaviour"}
    for table in ("scores", "signatures", "differences", "fixations", "trials", "subjects", "mazes", "scanpaths"):
        content = (report / f"{table}.csv").read_text()
        assert "'=2+2" in content and not re.search(r"(^|,)=", content, re.M), table
    references = json.loads((report / "results.json").read_text())["references"]
    assert list(references) == [
        "other people",
        "own repeat",
        "inter-subject baseline",
        "resampled saccades",
        "maze-blind",
    ]
    assert not {"success", "bits"} & references["other people"].keys()

    simulated = read_scanpaths(report / "scanpaths.csv")
    assert (simulated.device, len(simulated)) == ("simulated", 3 * 32)
    assert set(simulated.subjects) == {"random", "path-follower", "=2+2"}
    assert list(simulated.mazes.values()) == list(results.results.mazes)


def test_it_opens_with_the_finding_and_explains_itself(page):
    expect(page.locator("#finding")).to_contain_text("path-follower predicts people's next fixation best")
    for words in ("invisible ball", "pixels (px)", "Ranked by bits", "Ranked by success", "are cleaned", "no ceiling"):
        expect(page.locator("body")).to_contain_text(words)
    expect(page.locator("dt:text-is('=2+2') + dd")).to_have_text("Supplied by whoever ran this benchmark.")
    expect(page.locator("#task th", has_text="bits")).to_have_count(0)
    expect(page.locator("ul.key", has_text="saccades")).to_contain_text("32 scanpaths")


def test_sorting_shows_its_direction_and_keeps_failures_last(page):
    def order():
        return [name.split()[0] for name in page.locator("#task .agents td:first-child").all_inner_texts()]

    heading = page.locator("#task th", has_text="success")
    expect(heading).to_have_attribute("aria-sort", "descending")
    assert order()[0] == "path-follower"
    heading.locator("button").click()
    expect(heading).to_have_attribute("aria-sort", "ascending")
    assert order()[2:] == ["path-follower", "crash"]
    assert "▲" in heading.locator("button").evaluate("button => getComputedStyle(button, '::after').content")


def test_after_back_the_menus_agree_with_what_is_shown(page, results):
    page.select_option("#first", "random")
    page.select_option("#second", "path-follower")
    expect(page.locator("#differences tr", has_text="success")).to_contain_text("path-follower")
    page.select_option("#maze", index=2)
    page.goto("about:blank")
    page.go_back()

    first, second = (results["agents"][page.input_value(menu)]["bits"]["mean"] for menu in ("#first", "#second"))
    expect(page.locator("#differences tr", has_text=re.compile("^bits"))).to_contain_text(f"{first - second:.2f}")
    chosen = page.locator("#maze option:checked").inner_text().partition(": ")[2]
    expect(page.locator("#this-maze")).to_contain_text(f"{chosen}:")


def test_a_subject_with_no_trial_is_said_to_have_none(page):
    page.get_by_label(SCRIPT).check()
    page.select_option("#maze", label="2 of 16: maze m1")
    expect(page.locator("#key")).to_contain_text(f"{SCRIPT} has no trial on this maze")
    page.click("#previous")
    expect(page.locator("#key")).not_to_contain_text("no trial")
    page.click("#previous")
    expect(page.locator("#maze option:checked")).to_contain_text("16 of 16")


def test_paths_have_labels_and_colours_of_their_own(page):
    for box in page.locator("fieldset input").all():
        if box.is_enabled():
            box.check()
    colours = page.locator("#scanpaths text").evaluate_all("labels => labels.map(label => label.getAttribute('fill'))")
    assert len(colours) == len(set(colours)) == 6


def test_replay_can_be_paused_and_scrubbed(page):
    page.click("#play")
    page.wait_for_function("document.querySelector('#time').value > 0.2")
    page.get_by_role("button", name="Pause").click()
    paused_at = page.input_value("#time")
    page.wait_for_timeout(150)
    assert page.input_value("#time") == paused_at

    whole = page.inner_html("#scanpaths")
    page.click("#play")
    page.locator("#time").fill("0")
    expect(page.locator("#play")).to_have_text("Play")
    assert page.inner_html("#scanpaths") != whole


def test_the_worst_maze_comes_first_with_the_agents_map(page, results):
    page.select_option("#order", "bits")
    worst = results.mazes.filter(agent="path-follower").drop_nulls("bits").sort("bits").row(0, named=True)
    expect(page.locator("#this-maze")).to_contain_text(f"maze {worst['maze']}:")
    expect(page.locator("#maze-scores")).to_contain_text(f"{worst['bits']:.2f}")
    expect(page.locator("#map image")).to_have_count(1)
    page.locator("#saccade").fill("1")
    expect(page.locator("#map-caption")).to_contain_text("path-follower's map for saccade 1")


def test_on_a_telephone_names_stay_and_figures_are_legible(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator("#likeness").evaluate("table => table.parentElement.scrollLeft = 1000")
    assert page.locator("#likeness td").first.bounding_box()["x"] >= 0
    for figure in page.locator("img").all():
        assert figure.evaluate("image => image.width / image.naturalWidth") > 0.6


def test_print_keeps_every_column_and_the_key(page):
    a4_within_margins = 718
    page.set_viewport_size({"width": a4_within_margins, "height": 1000})
    page.emulate_media(media="print")
    for table in page.locator("table").all():
        assert table.bounding_box()["width"] <= a4_within_margins
    expect(page.locator("#key")).to_be_visible()
    assert page.locator("#key i").first.evaluate("swatch => getComputedStyle(swatch).printColorAdjust") == "exact"
