import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from meshflock.results.palette import CLUSTERS, COLOURS
from meshflock.results.report import write_report
from meshflock.scenario.load import load_scenario
from meshflock.sim import mission
from needs import lacking
from results.made_up import made_up

# The pixels of a canvas that have a colour at nearly full strength: how many, and their centre on the page.
PIXELS = """(canvas, code) => {
  const wanted = [1, 3, 5].map((at) => parseInt(code.slice(at, at + 2), 16));
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let [count, x, y] = [0, 0, 0];
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + 3] < 200 || wanted.some((level, channel) => Math.abs(data[at + channel] - level) > 6)) continue;
    [count, x, y] = [count + 1, x + ((at / 4) % width), y + Math.floor(at / 4 / width)];
  }
  return { count, x: x / count, y: y / count };
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("MESHFLOCK_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        lacking("No browser: install chromium, or set MESHFLOCK_CHROMIUM to the path of Chromium or Chrome.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a run's report. The test fails if the page logs an error or asks for anything but itself."""
    path, troubles = tmp_path / "report.html", []
    page = browser.new_page()
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("request", lambda request: request.url != path.as_uri() and troubles.append(request.url))

    def open_report(run, width=1280, motion="reduce"):
        with path.open("wb") as file:
            write_report(file, *run)
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(reduced_motion=motion)
        page.goto(path.as_uri())
        page.wait_for_selector("#status .pill")
        page.wait_for_function("() => document.getElementById('map').width === map.clientWidth")
        return page

    yield open_report
    page.close()
    assert not troubles


def seek(page, t):
    page.locator("#scrubber").fill(str(t))


def pixels(page, colour, canvas="#map"):
    return page.eval_on_selector(canvas, PIXELS, colour)


def hover_on(page, colour, canvas="#map"):
    centre = pixels(page, colour, canvas)
    page.hover(canvas, position={"x": centre["x"], "y": centre["y"]})
    return page.locator("#tooltip")


def picture(page):
    return page.eval_on_selector("#map", "canvas => canvas.toDataURL()")


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_the_replay_plays_by_itself_to_the_end_and_can_be_paused(show):
    page = show(made_up(), motion="no-preference")
    page.select_option("#speed", "20")
    expect(page.locator("#clock")).to_have_text("20.0 / 20.0 s", timeout=20_000)
    expect(page.locator("#status")).to_have_text("12 flyingconnected12 with all the data")
    ended = picture(page)
    page.select_option("#speed", "1")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("() => scrubber.value > 0 && scrubber.value < 20")
    page.get_by_role("button", name="Pause").click()
    paused = picture(page)
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert ended != paused == picture(page)


def test_the_map_shows_the_strike_the_split_and_the_healing(show):
    page = show(made_up())
    assert [bool(pixels(page, colour)["count"]) for colour in (*CLUSTERS[:2], COLOURS["lost"])] == [True, False, False]
    page.locator("#timeline").get_by_text("Lost 2, 7, 12.").click()
    expect(page.locator("#status")).to_contain_text("split in 23 lost, not yet noticed")
    expect(hover_on(page, COLOURS["lost"])).to_contain_text("UAV 7east 160 m, north 80 m, up 40 mLost at 4 s")
    expect(page.locator("#tooltip")).to_contain_text("the station does not know yet")
    seek(page, 6)
    expect(page.locator("#tooltip")).to_contain_text("the station knows")
    places = []
    for t in (9, 9.25, 9.5):
        seek(page, t)
        places.append(pixels(page, CLUSTERS[1])["x"])
    assert places[0] > places[1] > places[2], "the eastern cluster glides west between samples"
    seek(page, 20)
    assert not pixels(page, CLUSTERS[1])["count"]
    for control in ("#show-links", "#show-trails", "#show-ids", "#zoom-in", "#zoom-fit"):
        before = picture(page)
        page.click(control)
        assert picture(page) != before, control


def test_figures_plots_and_tables_tell_the_run(show):
    recording, _ = run = made_up()
    page = show(run)
    expect(page.locator("#verdict")).to_have_text("Every goal met")
    expect(page.locator("#figures")).to_contain_text("12 of 15")
    expect(page.locator("#channels h2")).to_have_count(3)
    expect(page.locator("#channels .card").first).to_contain_text("Interference2228.9%")
    expect(page.locator("#files tbody tr").first).to_have_text("north.pngdelivered5 kB12 of 1216 s")
    expect(page.locator("#flights tbody")).to_contain_text("2, 7, 12")
    traces = page.eval_on_selector_all(".js-plotly-plot", "plots => plots.flatMap((plot) => plot.data)")
    plotted = {trace["name"]: trace["y"] for trace in traces}
    expect(page.locator("#plots .scatterlayer path.js-line")).to_have_count(len(traces))
    assert plotted["worst device"] == pytest.approx([s.worst_device_accuracy for s in recording.scores], abs=1e-4)
    assert plotted["of living UAVs"] == [sample.cluster.max() + 1 for sample in recording.samples]
    assert (plotted["least"][0], plotted["least"][-1]) == (0, 1)
    expect(hover_on(page, COLOURS["relay"], "#patch")).to_contain_text("Relay relayeast 45 m, north 38 m")


def test_users_text_stays_text_in_a_narrow_window(show):
    markup = "</script><!--<script><img src=x class=injected>&amp;$run" + "w" * 80
    recording, summary = made_up(("a", markup, "b"), columns=3, files=(markup,), name=markup)
    summary.reasons = [markup]
    summary.heal.flights[0].method = summary.disseminate.method = markup
    page = show((recording, summary), width=360)
    seek(page, 4)
    hover_on(page, COLOURS["lost"])
    for part in ("h1", "#reasons", "#timeline", "#files td >> nth=0", "#flights", "#tooltip"):
        expect(page.locator(part)).to_contain_text(markup)
    assert markup in page.title()
    assert not page.locator(".injected").count()
    assert not overflows(page)


def test_one_uav_and_nothing_else(show):
    page = show(made_up(("solo",), lost=[], files=(), relay=False))
    expect(hover_on(page, CLUSTERS[0])).to_contain_text("UAV solo")
    assert page.locator("h2:visible").all_inner_texts()[:3] == ["Timeline", "Clusters", "Why frames were lost"]
    expect(page.locator("#files")).to_be_hidden()


def test_a_flown_mission_that_heals_and_then_loses_every_uav(show, tmp_path):
    (tmp_path / "tile.bin").write_bytes(bytes(3000))
    (tmp_path / "mission.yaml").write_text(
        """
        swarm: {formation: {positions: {a: [0, 0, 30], b: [80, 0, 30], c: [160, 0, 30]}}}
        disseminate: {files: [{path: tile.bin, holder: a}]}
        damage: [{at_s: 5, lost: [b]}, {at_s: 40, lost: [a, c]}]
        """
    )
    result = mission.run(load_scenario(tmp_path / "mission.yaml"))
    page = show((result.recording, result.summary))
    expect(page.locator("#verdict")).to_have_text("Goal missed")
    expect(page.locator("#flights tbody")).to_contain_text("connects")
    for t, status in (5, "2 flyingsplit in 2"), (39, "2 flyingconnected2 with all the data"), (40, "0 flying"):
        seek(page, t)
        expect(page.locator("#status")).to_contain_text(status)
    assert not pixels(page, CLUSTERS[0])["count"]
    assert "NaN" not in page.inner_text("body")


def test_a_run_interrupted_at_its_first_sample(show):
    page = show(made_up(duration=0), motion="no-preference")
    expect(page.locator("#play")).to_be_disabled()
    assert pixels(page, CLUSTERS[0])["count"]
    assert "NaN" not in page.inner_text("body")


def test_an_indoor_formation_far_from_the_origin_fills_the_map(show):
    page = show(made_up(spacing=0.75, relay=False, origin=(500_000.0, 900_000.0)))
    seek(page, 4)
    west, east = (pixels(page, colour)["x"] for colour in CLUSTERS[:2])
    assert east - west > page.locator("#map").bounding_box()["width"] / 3
    expect(hover_on(page, COLOURS["lost"])).to_contain_text("east 500,001.5 m")


def test_a_thousand_restless_uavs_make_a_small_page_that_keeps_the_moment_of_the_strike(show, tmp_path):
    ids = tuple(map(str, range(1000)))
    page = show(made_up(ids, columns=40, duration=250, wobble=0.3))
    assert (tmp_path / "report.html").stat().st_size < 20e6
    seek(page, 49.9)
    expect(page.locator("#status")).to_contain_text("1,000 flyingconnected")
    seek(page, 50)
    expect(page.locator("#status")).to_contain_text("975 flyingsplit in 2")
    assert pixels(page, CLUSTERS[1])["count"]
