from functools import partial

import pytest

from tests.support.speech import import_text


@pytest.fixture
def imported(context, tmp_path):
    return partial(import_text, context, tmp_path)
