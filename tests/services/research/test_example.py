import sys
from pathlib import Path

import pytest

from tests.support.programs import finish

EXAMPLE = Path(__file__).parents[3] / "examples" / "closing_line_value.py"


@pytest.mark.slow
@pytest.mark.one_machine
def test_the_example_goes_from_a_seasons_file_to_a_chart(tmp_path):
    header = (
        "Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,FTR,B365H,B365D,B365A,PSH,PSD,PSA,PSCH,PSCD,PSCA"
    )
    prices = "3.3,2.7,2.7,2.9,2.9,2.9,2.9,2.9,2.9"
    rows = [f"E0,{day}/08/2024,15:00,Gulls,Foxes {day},1,0,H,{prices}" for day in (17, 24, 31)]
    (season := tmp_path / "E0.csv").write_text("\n".join([header, *rows]))

    done = finish(sys.executable, str(EXAMPLE), str(tmp_path / "chart.png"), str(season))

    assert "From 3%: 3 bets, CLV +10.0%" in done.stdout, done.stderr
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
