"""Sets a browser's cookies, and ties each form to one of them against CSRF."""

import hmac

from starlette.requests import Request
from starlette.responses import Response

from oddsdesk.model.refusal import Refusal
from oddsdesk.proof.credentials import hash_token
from oddsdesk.services import logins
from oddsdesk.surfaces.calls import caller_of
from oddsdesk.surfaces.web.forms import Form

COOKIE = "oddsdesk_login"
MARK_COOKIE = "oddsdesk_known"
FORM_COOKIE = "oddsdesk_form"
"""Binds the login form. A login leaves it as it is, so a form in another tab still works."""

_OUT_OF_DATE = "This form is out of date, so nothing was changed. Go back and reload it."


def check_csrf(request: Request, cookie: str, form: Form) -> None:
    token, sent = request.cookies.get(cookie), form.fields.get("csrf", "").encode()
    if not token or not hmac.compare_digest(sent, csrf_token(token).encode()):
        raise Refusal("forbidden", _OUT_OF_DATE)


def csrf_token(token: str) -> str:
    return hash_token(token, "csrf")


def with_cookie(
    request: Request, response: Response, value: str, name: str = COOKIE, lasts: int = logins.LASTS
) -> Response:
    is_secure = caller_of(request).base_url.startswith("https:")
    response.set_cookie(name, value, lasts // 1000, httponly=True, secure=is_secure)
    return response
