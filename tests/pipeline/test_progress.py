"""What a run shows while no result comes."""

import logging
from collections import Counter
from types import SimpleNamespace

import pytest

from distbli.cli.progress import ProgressDisplay
from distbli.execution.pool import Activity
from distbli.store.schemas import Piece

PIECES = [Piece("c1", 0, name, "en") for name in ("de", "ko", "zh")]
SEARCHING = Activity(Counter(restart=2), waiting=3, workers=2, asked=1, seconds=20)


@pytest.fixture
def show(capsys):
    """show(): a display of three directions, and a way to let seconds pass on it."""

    def make():
        clock = [0]
        display = ProgressDisplay(SimpleNamespace(pending=3, done=[]), lambda: clock[0])

        def wait(seconds, activity=SEARCHING):
            capsys.readouterr()
            for _ in range(seconds):
                clock[0] += 1
                display.activity(activity)
            return capsys.readouterr().err.splitlines()

        return display, wait

    return make


def test_a_log_hears_of_a_long_search_twice_a_minute(show):
    display, wait = show()
    display.begun(PIECES[1:2])
    lines = wait(100)
    status = "at least 00:20 left; 2 workers (+1 asked for): 2 restart, 3 waiting for ko-en"
    assert lines == [f"[0/3] after {at}: {status}" for at in ("00:10", "00:40", "01:10", "01:40")]


def test_the_time_left_follows_from_the_cost_of_what_is_done(show):
    display, wait = show()
    wait(39)
    row = {"status": "aligned", "error": None, "method": "auto", "way": "direct"}
    display.result(PIECES[0]._asdict() | row)
    assert "about 01:20 left" in wait(1)[0]


def test_a_terminal_shows_it_beside_the_bar_with_the_reasons_for_a_wait(show, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    display, _ = show()
    with display:
        display.activity(SEARCHING)
        logging.getLogger("distbli").warning("no node has a core")
    shown = capsys.readouterr().err
    assert "2 workers (+1 asked for): 2 restart" in shown
    assert "warning: no node has a core" in shown
