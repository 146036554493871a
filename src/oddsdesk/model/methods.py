"""Names the de-vig methods, apart from their solver so that naming one does not load numpy."""

from typing import Literal, get_args

Method = Literal["power", "multiplicative", "additive", "shin", "odds_ratio"]
METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_METHOD: Method = "power"
