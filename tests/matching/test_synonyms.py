import pytest

from oddsdesk.matching.synonyms import (
    Synonyms,
    SynonymsFile,
    Term,
    shipped_synonyms,
    shipped_synonyms_file,
)
from oddsdesk.matching.team_aliases import shipped_team_aliases


def only_term(text, synonyms=None):
    (term,) = (synonyms or shipped_synonyms()).terms_of(text)
    return term


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("SCOTUS", "Supreme Court"),
        ("Oscars", "Academy Awards"),
        ("S&P 500", "SPX"),
        ("Pro Football Championship", "superbowl"),
        ("Niners", "San Francisco 49ers"),
        ("Chiefs", "KC"),
        ("Red Sox", "BoSox"),
        ("Türkiye", "Turkish"),
    ],
)
def test_two_names_of_one_thing_share_a_usual_name(one, other):
    assert {*only_term(one).usual} & {*only_term(other).usual}


def test_a_text_keeps_all_its_words_and_the_longest_phrase_is_one_term():
    terms = shipped_synonyms().terms_of("Will the Vice President visit Quillon?")

    assert [term.written for term in terms] == ["will", "the", "vice president", "visit", "quillon"]
    assert terms[-1] == Term("quillon")


def test_a_short_form_of_several_things_stands_for_each():
    assert {*only_term("Spurs").usual} == {"san antonio spurs", "tottenham hotspur"}


def test_a_teams_slang_and_code_do_not_stand_in_for_it():
    assert "spurs" not in only_term("Tottenham").same
    assert only_term("Denver Broncos").same == ("broncos",)


@pytest.mark.parametrize("word", ["who", "no", "sea", "link"])
def test_an_ordinary_word_is_a_short_form_only_in_capitals(word):
    assert only_term(word) == Term(word)
    assert only_term(word.upper()).usual


@pytest.mark.parametrize("word", ["Mars", "jet", "chief"])
def test_codes_and_teams_take_no_other_ending(word):
    assert only_term(word) == Term(word.lower())


def test_a_related_word_works_one_way_and_is_not_the_same_thing():
    assert "decrease" in only_term("cuts").related
    assert not only_term("cuts").usual
    assert "midterms" not in only_term("senate").related


def test_a_later_file_extends_a_group_by_any_of_its_names():
    own = SynonymsFile(same={"BTC": ["Orange Coin"]}, related={"moon": ["reach"]})
    synonyms = Synonyms(shipped_team_aliases(), shipped_synonyms_file(), own)

    assert only_term("orange coin", synonyms).usual == ("bitcoin",)
    assert only_term("moon", synonyms).related == ("reach",)
