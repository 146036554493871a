"""Routes the desk's pages and forms, behind the login, CSRF check and content policy."""

import hmac
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import get_args
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.envelope import refusal_envelope
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.table import GATE
from oddsdesk.operations.visibility import find_operation
from oddsdesk.proof.credentials import hash_token, new_token
from oddsdesk.services import logins
from oddsdesk.services.gate.decisions import Decision
from oddsdesk.services.gate.queue import decide_in_browser
from oddsdesk.surfaces.calls import caller_of
from oddsdesk.surfaces.rest.responses import STATUSES, json_response, refusal_response
from oddsdesk.surfaces.web import pages
from oddsdesk.surfaces.web.page_request import PageRequest, link
from oddsdesk.surfaces.web.rendering import page_response

COOKIE = "oddsdesk_login"
MARK_COOKIE = "oddsdesk_known"

FormFields = Mapping[str, str]


@dataclass(frozen=True)
class Site:
    pipeline: Pipeline

    def routes(self) -> list[BaseRoute]:
        actions = {"/login": self._log_in, "/logout": self._log_out, "/decide": self._decide}
        return [
            *(self._page(path, *page) for path, page in pages.PAGES.items()),
            *(self._action(path, act) for path, act in actions.items()),
            Route("/login", self._login_page),
            Route("/live/version", self._version),
            Mount("/static", StaticFiles(packages=[(__package__, "static")])),
        ]

    def not_found(self, request: Request) -> Response:
        refusal = Refusal("not_found", "No page has this address.")
        return self._refused(request, None, refusal)

    def _page(self, path: str, template: str, gather: pages.Gather) -> Route:
        def endpoint(request: Request) -> Response:
            page_request = None
            try:
                if (page_request := self._page_request(request)) is None:
                    back = link(path, **request.query_params)
                    return RedirectResponse(link("/login", next=back), 303)
                values = dict(gather(page_request))
                return page_response(template, self._frame(request, page_request) | values)
            except Refusal as refusal:
                return self._refused(request, page_request, refusal)

        return Route(path, endpoint)

    def _action(self, path: str, act: Callable[[Request, FormFields], Response]) -> Route:
        def checked(request: Request, form: FormFields) -> Response:
            try:
                token, sent = request.cookies.get(COOKIE), form.get("csrf", "").encode()
                if not token or not hmac.compare_digest(sent, _csrf(token).encode()):
                    raise Refusal("forbidden", "This form is out of date. Go back and reload it.")
                return act(request, form)
            except Refusal as refusal:
                return self._refused(request, self._page_request(request), refusal)

        async def endpoint(request: Request) -> Response:
            body = (await request.body()).decode(errors="replace")
            return await run_in_threadpool(checked, request, dict(parse_qsl(body)))

        return Route(path, endpoint, methods=["POST"])

    def _login_page(
        self, request: Request, form: FormFields | None = None, why: str = ""
    ) -> Response:
        """Show the login form. Until a login, the cookie is a random value that binds only this."""
        token, typed = request.cookies.get(COOKIE) or new_token(), form or request.query_params
        values = {name: typed.get(name, "") for name in ("next", "name", "namespace")}
        values |= {"why": why, "csrf": _csrf(token)}
        response = page_response("login", self._frame(request, None) | values, 401 if why else 200)
        return _with_cookie(request, response, token)

    def _log_in(self, request: Request, form: FormFields) -> Response:
        context, mark = self.pipeline.context, request.cookies.get(MARK_COOKIE, "")
        try:
            if "key" in form:
                token = logins.log_in_with_key(context, form["key"])
            else:
                namespace, name = form.get("namespace", ""), form.get("name", "")
                token, mark = logins.log_in_as_approver(
                    context, namespace, name, form.get("passphrase", ""), mark
                )
        except Refusal as refusal:
            return self._login_page(request, form, refusal.message)
        target = form.get("next", "")
        if target == "/" or target.partition("?")[0] not in pages.PAGES:
            visitor = logins.visitor_of(context, token)
            target = _start_of(visitor and PageRequest(self.pipeline, visitor, {}))
        response = _with_cookie(request, RedirectResponse(target, 303), token)
        if "key" in form:
            return response
        return _with_cookie(request, response, mark, MARK_COOKIE, logins.KNOWN_FOR)

    def _log_out(self, request: Request, _: FormFields) -> Response:
        logins.log_out(self.pipeline.context, request.cookies[COOKIE])
        return _with_cookie(request, RedirectResponse("/login", 303), new_token())

    def _decide(self, request: Request, form: FormFields) -> Response:
        if (page_request := self._page_request(request)) is None:
            return RedirectResponse(link("/login", next="/approvals"), 303)
        find_operation(self.pipeline.operations(), "publish_boost")
        decisions: dict[str, Decision] = {each: each for each in get_args(Decision)}
        if (decision := decisions.get(form.get("decision", ""))) is None:
            raise Refusal("invalid_argument", "A decision is approve, deny or withdraw.")
        proposal_id, seen = form.get("proposal_id", "").replace("\0", ""), form.get("terms", "")
        decide_in_browser(
            page_request.context_for(GATE),
            page_request.visitor.approver,
            decision,
            proposal_id,
            seen,
        )
        return RedirectResponse(link("/approvals", decided=proposal_id), 303)

    def _version(self, request: Request) -> Response:
        if (page_request := self._page_request(request)) is None:
            return refusal_response(Refusal("unauthenticated", "Log in again."))
        return json_response(pages.live_version(page_request))

    def _page_request(self, request: Request) -> PageRequest | None:
        visitor = logins.visitor_of(self.pipeline.context, request.cookies.get(COOKIE, ""))
        return visitor and PageRequest(self.pipeline, visitor, request.query_params)

    def _frame(self, request: Request, page_request: PageRequest | None) -> dict[str, object]:
        return {
            "page_request": page_request,
            "sections": pages.sections_of(page_request),
            "start": _start_of(page_request),
            "path": request.url.path,
            "csrf": _csrf(request.cookies.get(COOKIE, "")),
            "demo": self.pipeline.label.get("demo"),
        }

    def _refused(
        self, request: Request, page_request: PageRequest | None, refusal: Refusal
    ) -> Response:
        values = self._frame(request, page_request) | {"refused": refusal_envelope(refusal)}
        return page_response("refused", values, STATUSES[refusal.code])


def _start_of(page_request: PageRequest | None) -> str:
    """Return the path of the first section that the visitor may use."""
    return next((paths[0] for _, paths in pages.sections_of(page_request)), "/")


def _csrf(token: str) -> str:
    return hash_token(token, "csrf")


def _with_cookie(
    request: Request, response: Response, value: str, name: str = COOKIE, lasts: int = logins.LASTS
) -> Response:
    is_secure = caller_of(request).base_url.startswith("https:")
    response.set_cookie(name, value, lasts // 1000, httponly=True, secure=is_secure)
    return response
