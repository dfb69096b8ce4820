import pytest
from hypothesis import given
from hypothesis import strategies as st

from reefsynth.authoring import shorthand
from reefsynth.authoring.figures import figures, normalise
from reefsynth.authoring.naming import kinds_named, negated
from reefsynth_library.kinds import KINDS


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("three hundred and twelve shells, 2,500 more, 3k and two dozen", ["312", "2500", "3000", "24"]),
        ("half a metre per second, two and a half feet up", ["0.5 m/s", "2.5 ft"]),
        ("a 4x6m plot at 35 clams per square meter", ["4 m", "6 m", "35/m2"]),
        ("one rock every 4 sq m, 9 per m²", ["0.25/m2", "9/m2"]),
        ("from 1,2,3 to [4,-5] and (100,200) and x=7, y=8", ["(1, 2, 3)", "(4, -5)", "(100, 200)", "(7, 8)"]),
        ("between 1 and 4 metres, 10-30%, 2 m to 3 m", ["1 to 4 m", "10 to 30%", "2 to 3 m"]),
        ("minus five degrees, 20°, .5 knots", ["-5 deg", "20 deg", "0.5 knots"]),
        ("a second BlueROV2 for YOLOv8 in Jerlov 3C, 6 in a row", ["6"]),
        ("18 in altitude, 4\" long, 6' up, 5 ft 3 inches", ["18 inch", "4 inch", "6 ft", "63 inch"]),
        ("1½ m, 2 1/4 ft, one and a quarter metres, 1/100 s", ["1.5 m", "2.25 ft", "1.25 m", "0.01 s"]),
        ("1,000-2,000 oysters on 2 acres, between 50 cm and 2 m", ["1000 to 2000", "2 acres", "0.5 to 2 m"]),
        ("from (0,0) to (10,-5) feet", ["(0 ft, 0 ft)", "(10 ft, -5 ft)"]),
        ("a 6 x 3 m plot (6 along y), between x = -8 and 8", ["3 m", "6 m", "-8 to 8"]),
        ("3 m sides where every square metre holds 70 oysters", ["3 m", "70/m2"]),
        ("hundreds of clams, a couple of rocks, 9 scenes with 40 frames per scene", ["2", "9", "40"]),
        ("-10 < x < 10, 0<=y<=4 m", ["-10 to 10", "0 to 4 m"]),
        ("10 rocks 2 m apart", ["10", "2 m"]),
    ],
)
def test_code_reads_the_figures(text, wanted):
    assert [figure.text for figure in figures(normalise(text)) if not figure.worked_out] == wanted


def test_a_number_of_beds_is_not_a_number_of_oysters():
    found = figures("2 oyster beds, 400 oysters with patches of grass")
    assert [figure.dimension for figure in found] == ["groups", None]


def test_notation_narrows_what_a_figure_can_mean():
    oblong, _, square, disc = figures("3 m by 4 m, a 6 m square, 7 m across")
    assert "side" not in oblong.only and square.only == ("side",) and "radius" not in disc.only and disc.only


def test_code_does_the_arithmetic():
    assert "20" in [figure.text for figure in figures("a quarter as many rocks", before="80 oysters")]


@given(st.text("0123456789 ,.()-x/mhalf%é\n", max_size=40))
def test_any_text_can_be_read(text):
    plain = normalise(text)
    assert all(figure.text in plain for figure in figures(plain) if not figure.worked_out)


def test_kinds_are_found_through_plurals_and_slips_but_not_in_other_words():
    assert kinds_named("Oystres, sea-grass and two boulders", KINDS) == ["oyster", "rock", "grass"]
    assert kinds_named("a whale by the rocket, calm water, coastal", KINDS, loosely=True) == []


def test_a_negation_covers_only_what_follows_it():
    text = "25 rocks and seagrass but not a single oyster or clam"
    assert [negated(text, kind, KINDS) for kind in ("rock", "grass", "oyster", "clam")] == [False, False, True, True]


def test_shorthand_round_trips():
    line = "ring(kind=rock, radius=2 ft, centre=get_position(name=coral)); travel(to=(1, -2)); set_lamps(on=true)"
    assert "; ".join(map(shorthand.write, shorthand.parse(line))) == line
