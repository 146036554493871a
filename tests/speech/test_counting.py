import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsdesk.model.speech import Segment, Transcript, Who
from oddsdesk.speech.counting import decide, near_misses
from oddsdesk.speech.index import count_postings, postings_of, wilson_interval
from oddsdesk.speech.labels import same_person
from oddsdesk.speech.matching import excerpt, find, speech_of
from oddsdesk.speech.phrases import read_phrase


def spoken(*texts, **fields):
    return speech_of(
        Segment(n, n, text, 0, speaker="Chair", **fields) for n, text in enumerate(texts, 1)
    )


def count(phrase, *texts, venue="kalshi"):
    return len(find([read_phrase(phrase, venue)], spoken(*texts))[0])


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("Tariff", "A tariff, TARIFFS, the tariff\u2019s size and the tariffs' cost.", 4),
        ("Baby", "Babies, a baby's cot, babyish.", 2),
        ("Tax", "Taxes, taxed, taxi.", 1),
        ("Rat", "Rates rather than rats.", 1),
        ("New", "The news is new.", 1),
        ("Child", "Children and the children's ward.", 2),
        ("Congressman", "Two congressmen.", 1),
        ("Law and Order", "Laws and order; law & order.", 2),
        ("Immigrant", "Immigration.", 0),
        ("ICE", "The price of ice water.", 1),
        ("Hell", "He'll say hello.", 0),
        ("Fire", "A fire station, a cease-fire, a firetruck.", 2),
        ("Big Beautiful Bill", 'One "Big, Beautiful -- Bill".', 1),
        ("Mar-a-Lago", "Mar a Lago, Mar\u2011a\u2011Lago.", 2),
        ("World War", "We changed the world. War is over.", 0),
        ("Mr. Musk", "Ask Mr. Musk.", 1),
        ("Washington DC", "In Washington, D.C. today.", 1),
        ("AI", "A.I. and AI's future, said the aide.", 2),
        ("US", "Tell us about the U.S. and the US.", 2),
        ("Healthcare", "Health care, health-care, healthcare.", 3),
        ("Auto Pen", "The autopen.", 1),
        ("Overtime", "Over time it adds up.", 0),
        ("Shut Down", "The shutdown.", 0),
        ("Email", "An e-mail.", 1),
        ("E-Commerce", "Ecommerce and e commerce.", 2),
        ("Cafe", "A cafe\u0301, a caf\u00e9, a ca\u00adfe.", 3),
        ("Nation's Capital", "Our nation\u2019s capital, not a nation capital.", 1),
        ("October 7", "October 7th, October seventh, October 17, October 7,000.", 2),
        ("2 week", "Two weeks, not twenty-two weeks.", 1),
        ("Two Weeks", "2 weeks.", 1),
        ("250", "Two hundred and fifty, 250th, 1,250, 2.50, 250,000.", 2),
        ("25", "Twenty, five.", 0),
        ("Hundred", "Two hundred, hundreds, 100.", 3),
        ("Project 2025", "Project twenty twenty-five, project two thousand and twenty-five.", 2),
        ("Twenty Twenty-Six", "In 2026, and twenty, twenty-six people.", 1),
        ("1905 / 1776", "Nineteen oh five, nineteen hundred five, seventeen seventy-six.", 3),
        ("20", "Twenty twenty-six, twenty thirty thousand, twenty.", 2),
        ("2,000", "Two thousand, two thousand five hundred, twenty-two thousand, $2000.", 2),
        ("2,549", "Two thousand five hundred and forty-nine.", 1),
        ("200", "Between one hundred and two hundred.", 1),
        ("Thousand", "Two thousand, a hundred thousand, thousands.", 3),
        ("2 percent", "4\u00bd percent, 4-1/2 percent, four point two percent, 2 percent.", 1),
        ("2.5 Trillion", "Two point five trillion.", 1),
        ("Two People", "At one point two people left.", 1),
        ("World War 3", "World War III, World War Three, World War II.", 2),
        ("World War II", "World War Two, World War 2.", 2),
        ("Mr. President", "Mister President.", 1),
        ("Zelensky", "Zelenskyy, Zelenskiy's, Zelenski, Zelenska.", 3),
        ("Sky", "A ski.", 0),
        ("Break", "(COMMERCIAL BREAK) A break.", 1),
        ("Bill", "(The bill is signed.)", 0),
        ("GDP", "Output (GDP) rose.", 1),
        ("6 Billion", "$6 billion, six billion, 1.6 billion, 600 billion.", 2),
        ("401k / 401(k)", "Your 401(k)s and 401k.", 2),
        ("9/11", "After 9/11, 9 people.", 1),
        ("5 percent", "5%, five percent or 5 per cent.", 3),
        ("Alexa+", "Alexa Plus, not Alexa.", 1),
        ("Wind / Windmill", "Wind, windmills and a wind mill.", 3),
        ("Oil / Oil Price", "Oil prices.", 1),
        ("Applause", "[Applause] (APPLAUSE) *applause* Hold your applause.", 1),
        ("Oil", "Energy (oil, mostly) \u266a oil \u266a", 1),
        ("Golden Age", "A golden [laughter] age.", 1),
        ("Drill Baby Drill", "Drill, baby, drill, baby, drill.", 1),
    ],
)
def test_kalshi_counts(phrase, text, expected):
    assert count(phrase, text) == expected


@pytest.mark.parametrize(
    ("phrase", "text", "polymarket", "kalshi"),
    [
        ("Joy", "Killjoys are not joyful.", 1, 0),
        ("Fire", "A firetruck, wildfires, fired.", 2, 0),
        ("Ice", "The price, the office, a notice, the police.", 0, 0),
        ("War", "A warship, a warhead, a warden, toward, warm.", 2, 0),
        ("Ship", "Leadership and friendship.", 0, 0),
        ("Hell", "Hello, a shell, a hellhole.", 1, 0),
        ("Rock / Pool", "Rock Pool spoke, then Pool.", 2, 3),
        ("Eight Wars", "The eighth wars.", 0, 1),
        ("January 6", "January 6th.", 1, 1),
    ],
)
def test_the_venues_differ(phrase, text, polymarket, kalshi):
    assert (count(phrase, text, venue="polymarket"), count(phrase, text)) == (polymarket, kalshi)


@pytest.mark.parametrize(
    ("written", "alternatives", "required"),
    [
        ("Elon/Musk", ("Elon", "Musk"), 1),
        ("Uncertainty (5+ Times)", ("Uncertainty",), 5),
        ("Big / Biggest 10+ times", ("Big", "Biggest"), 10),
        ('"Million", "Billion", or "Trillion" 7+ times', ("Million", "Billion", "Trillion"), 7),
        ("\u201cCut\u201d 7 or more times", ("Cut",), 7),
        ("65+", ("65+",), 1),
        ("Now or Never", ("Now or Never",), 1),
        ("Warp\u202fSpeed", ("Warp Speed",), 1),
    ],
)
def test_a_phrase_is_read_as_the_venue_writes_it(written, alternatives, required):
    assert (read_phrase(written).alternatives, read_phrase(written).required) == (
        alternatives,
        required,
    )


@pytest.mark.parametrize(
    "written",
    ["Oil (3+)", "Oil 3+", "Oil (3 times)", "Oil x3", "Oil 3+ mentions", "Oil ten+ times"],
)
def test_a_threshold_in_another_form_is_not_counted_as_words(written):
    with pytest.raises(ValueError, match="threshold"):
        read_phrase(written)


@pytest.mark.parametrize("written", ["?!", "Oil (0+ times)", "a " * 13, "/".join("abcdefghijklm")])
def test_a_phrase_that_cannot_be_counted_is_refused(written):
    with pytest.raises(ValueError, match=r"^it "):
        read_phrase(written)


def test_a_phrase_runs_on_only_in_one_voice_without_a_long_pause():
    phrase = read_phrase("Soft Landing")
    first = Segment(1, 1, "We expect a soft", 0, speaker="Chair", said_at=0)

    def hits(**second):
        speech = speech_of([first, Segment(2, 2, "landing this year.", 0, **second)])
        return [excerpt(speech, hit.start, hit.end) for hit in find([phrase], speech)[0]]

    assert hits(speaker="Chair", said_at=3000) == ["We expect a soft landing this year."]
    assert hits(speaker="Reporter", said_at=3000) == []
    assert hits(speaker="Chair", said_at=300_000) == []


def test_an_excerpt_keeps_a_fraction_apart_from_its_whole_number():
    speech = spoken("Fares rose 4\u00bd percent.")

    assert excerpt(speech, 0, 1) == "Fares rose 4 1\u20442 percent."


def test_a_note_that_captions_cut_in_two_is_not_speech():
    assert count("Crowd / Cheering", "Thank you [crowd", "cheering] very much.") == 0


def test_near_misses_are_other_forms_longer_words_and_broken_phrases():
    speech = spoken("Immigration, an immigrant, a firetruck, the world. War, a tariff, a price.")

    def near(written):
        phrase = read_phrase(written)
        spans = near_misses(phrase, speech, find([phrase], speech)[0], Who())
        return [" ".join(w.written for w in speech.words[a:b] if w.keys) for a, b in spans]

    assert near("Immigrant") == ["immigration"]
    assert near("Fire") == ["firetruck"]
    assert near("World War") == ["world war"]
    assert near("Tariffs") == ["tariff"]
    assert near("ICE") == near("Price Cut") == []


@pytest.mark.parametrize(
    ("count_", "unattributed", "coverage", "scope", "heard", "met"),
    [
        (2, 0, "partial", "event", True, True),
        (1, 0, "partial", "event", True, None),
        (1, 0, "complete", "event", True, False),
        (1, 1, "complete", "event", True, None),
        (0, 0, "complete", "event", False, None),
        (0, 0, "complete", "period", True, None),
        (2, 0, "complete", "first", True, None),
    ],
)
def test_two_uses_are_met_only_when_the_record_can_tell(
    count_, unattributed, coverage, scope, heard, met
):
    assert decide(count_, unattributed, 2, coverage, scope, heard) is met


@pytest.mark.parametrize(
    ("label", "name", "same"),
    [
        ("CHAIR POWELL", "Jerome Powell", True),
        ("J. Powell", "Jerome H. Powell", True),
        ("President Donald Trump", "Trump", True),
        ("JEROME POWELL, FEDERAL RESERVE CHAIR", "Jerome Powell", True),
        ("Federal Reserve Chair Jerome Powell", "Jerome Powell", True),
        ("Powell, Jerome", "Jerome Powell", True),
        ("Former President Trump", "Donald Trump", True),
        ("Trump, Melania", "Donald Trump", False),
        ("Donald Trump, Jr.", "Donald Trump", False),
        ("Aide to President Donald Trump", "Donald Trump", False),
        ("Melania Trump", "Donald Trump", False),
        ("Mrs. Trump", "Donald Trump", False),
        ("Donald Trump Jr.", "Donald Trump", False),
        ("The President", "Donald Trump", False),
    ],
)
def test_a_label_names_a_person_by_surname(label, name, same):
    assert same_person(label, name) is same


_WORDS = "oil oils oil's price health care healthcare oilfield ha two 2 second - . , [ha]"
_PHRASES = [
    "Oil",
    "Oil / Oil Price",
    "Healthcare",
    "ha ha",
    "2",
    "Oil / Price",
    "care oil / oil ha",
]


@given(
    st.lists(st.lists(st.sampled_from(_WORDS.split()), max_size=12).map(" ".join), max_size=4),
    st.sampled_from(["kalshi", "polymarket"]),
)
def test_the_index_counts_what_a_scan_counts(texts, venue):
    speech = spoken(*texts)
    postings = postings_of(speech, Transcript("talk", 0, speaker="Chair"))[0]
    rows = [(key, transcript, postings[key]) for transcript in (7, 3) for key in postings]

    for phrase in (read_phrase(written, venue) for written in _PHRASES):
        scanned = len(find([phrase], speech)[0])
        assert count_postings(phrase, rows) == ({3: scanned, 7: scanned} if scanned else {})


def test_the_interval_is_wilsons():
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
