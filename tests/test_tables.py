"""Fixation tables, as we write them and as people save them."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from maze_gaze_env import Scanpaths, read_scanpaths
from maze_gaze_env.scanpaths import Screen, Trial, write_scanpaths

CLEAN = "subject,trial,stimulus,x,y,duration_ms\nZoë,1,007,10.5,-2.25,200\nZoë,1,007,1200.5,3,350\nB,2,cat,4,5.5,120\n"


def read(text, encoding="utf-8", **options):
    Path("t.csv").write_bytes(text.encode(encoding))
    return read_scanpaths("t.csv", **options).fixations


def test_a_clean_table():
    assert read(CLEAN).rows() == [
        ("Zoë", "1", "007", 0, 10.5, -2.25, None, 0.2),
        ("Zoë", "1", "007", 1, 1200.5, 3.0, None, 0.35),
        ("B", "2", "cat", 0, 4.0, 5.5, None, 0.12),
    ]
    assert read_scanpaths("t.csv").units == "unknown"


@given(
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    title=st.sampled_from(["", "Study 3, x and y\n\n"]),
    case=st.sampled_from([str, str.upper, str.title]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    trailing=st.booleans(),
)
def test_tables_as_people_save_them(separator, decimal, title, case, newline, encoding, trailing):
    header, *rows = (line.split(",") for line in CLEAN.splitlines())
    rows = [
        [f'"{cell.replace(".", decimal)}"' if separator == decimal else cell.replace(".", decimal) for cell in row]
        for row in rows
    ]
    lines = [separator.join(row) + separator * trailing for row in [[case(h) for h in header], *rows, [""] * 6]]
    assert_frame_equal(read((title + "\n".join(lines)).replace("\n", newline), encoding), read(CLEAN))


def test_a_workbook():
    with xlsxwriter.Workbook("t.xlsx") as book:
        book.add_worksheet().write(0, 0, "Notes")
        sheet = book.add_worksheet()
        sheet.write(0, 0, "A title")
        for i, line in enumerate(CLEAN.splitlines()):
            cells = line.split(",")
            sheet.write_row(i + 2, 1, cells[:3] + [float(cell) if i else cell for cell in cells[3:]])
    assert_frame_equal(read_scanpaths("t.xlsx").fixations, read(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("duration_ms", "duration"), "does not say what unit 'duration'"),
        (CLEAN.replace("4,5.5", "four,5.5"), "line 4: x 'four' is not a number"),
        (CLEAN.replace("10.5", "10,5"), "line 2: more cells than the header"),
        (CLEAN.replace("120\n", "-120\n"), "line 4: duration_ms '-120' is negative"),
        (CLEAN.replace(",y,", ",z,"), "no column for y"),
        (CLEAN.replace("trial", "X"), "two columns named"),
        ("x\ty\n1,234\t5\n", "decimals or thousands"),
        ("x;y\n1,5;2.5\n", "other numbers have decimal commas"),
        ("index,x,y\n1,2,3\n1,4,5\n", "line 3: index '1' is repeated"),
        (CLEAN.replace("B,2", "ZOË,2"), "line 4: subject 'ZOË' is spelled another way"),
        ("subject,x,y\nA,1,2\nA,3,4\nTotal,4,6\n", "line 4: subject 'Total' looks like a summary"),
        ("x\ty\n900\t5\n1.200\t5\n", "decimals or thousands"),
        ('x,y,note\n1,2,"open\n3,4,b\n', "unmatched quotation mark"),
        ("trial,x,y\n1,0,0\n2,0,0\n1,0,0\n", "line 4: trial '1' comes back"),
        ("x,y,onset_ms\n0,0,300\n0,0,0\n", "line 3: onset_ms '0' is no later"),
        ("x,y,onset_ms,duration_ms\n0,0,0,500\n0,0,0.6,100\n", "long before the previous one ends"),
        ('x\ty\tnote\n1\t2\t"a\nb"\n', "line 3: a quoted cell runs on"),
        ("x,y\n", "no rows"),
        ("", "no column"),
    ],
)
def test_an_ambiguous_or_broken_table_names_its_fault(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_column_names_and_units_can_be_given():
    renamed = CLEAN.replace("x,y,duration_ms", "PosX,PosY,Dur")
    assert_frame_equal(
        read(renamed, columns={"x": "PosX", "y": "PosY", "duration": "Dur"}, time_unit="ms"), read(CLEAN)
    )


def test_a_lone_sign_beyond_ascii_is_read_as_utf_8():
    assert read("x,y\n" + "0.25,0.5\n" * 70 + "−0.4,0.5\n")["x"][-1] == -0.4


def test_a_variable_called_trial_does_not_merge_data_viewers_trials():
    text = "trial,CURRENT_FIX_X,CURRENT_FIX_Y,CURRENT_FIX_START\n" + "a,1,1,5\na,2,2,300\n" * 2
    assert read(text)["trial"].to_list() == ["1", "1", "2", "2"]


def test_a_flag_never_overrides_a_headers_unit():
    with pytest.raises(ValueError, match="'duration_ms' in ms, not s"):
        read(CLEAN, time_unit="s")


def test_onsets_count_from_the_start_of_their_trial():
    header = "trial,x,y,onset_ms,duration_ms\n"
    own_clocks = read(header + "1,0,0,20,100\n1,0,0,300,100\n2,0,0,50,100\n")
    session_clock = read(header + "1,0,0,20,100\n1,0,0,300,100\n2,0,0,950,100\n")
    assert own_clocks["onset_s"].to_list() == [0.02, 0.3, 0.05]
    assert session_clock["onset_s"].to_list() == [0, 0.28, 0]


def test_a_cell_in_a_workbooks_far_corner_is_refused():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        sheet.write("XFD1048576", "note")
    with pytest.raises(ValueError, match="XFD1048576"):
        read_scanpaths("t.xlsx")


labels = st.text("aé=+-@'\",; 0<.\n", min_size=1, max_size=6).filter(lambda text: text == text.strip())
numbers = st.floats(-1e6, 1e6)


@given(
    st.lists(
        st.tuples(labels, labels, st.lists(st.tuples(numbers, numbers), min_size=1, max_size=4)), min_size=1, max_size=3
    )
)
def test_our_own_files_round_trip_and_hold_no_formula(toy_maze, drawn):
    trials = [
        Trial(who, str(i), what, np.array(xy), np.arange(len(xy)) / 3, np.full(len(xy), np.nan))
        for i, (who, what, xy) in enumerate(drawn)
    ]
    saved = Scanpaths.from_trials(
        trials, screen=Screen(800, 600, 40, 60), detector={"name": "x"}, mazes={drawn[0][1]: toy_maze}
    )
    write_scanpaths(saved, "own.csv", overwrite=True)
    loaded = read_scanpaths("own.csv")
    assert_frame_equal(loaded.fixations, saved.fixations, check_exact=True)
    assert (loaded.units, loaded.screen, loaded.detector, loaded.mazes) == (
        "maze_px",
        saved.screen,
        saved.detector,
        saved.mazes,
    )
    assert not pl.read_csv("own.csv", infer_schema=False)["subject"].str.contains("^[=+@-]").any()
    with pytest.raises(FileExistsError):
        write_scanpaths(saved, "own.csv")
