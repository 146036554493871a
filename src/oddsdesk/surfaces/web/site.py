"""Routes the desk's pages and forms, behind the login, CSRF check and content policy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import get_args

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
from oddsdesk.proof.credentials import new_token
from oddsdesk.services import logins
from oddsdesk.services.gate.decisions import Decision
from oddsdesk.services.gate.queue import decide_in_browser
from oddsdesk.surfaces.rest.responses import STATUSES, json_response, refusal_response
from oddsdesk.surfaces.web.cookies import (
    COOKIE,
    FORM_COOKIE,
    MARK_COOKIE,
    check_csrf,
    csrf_token,
    with_cookie,
)
from oddsdesk.surfaces.web.forms import Form, read_form
from oddsdesk.surfaces.web.links import link
from oddsdesk.surfaces.web.page_request import PageRequest
from oddsdesk.surfaces.web.pages.mentions import live_version
from oddsdesk.surfaces.web.pages.table import PAGES, Page, menu_of
from oddsdesk.surfaces.web.patience import gather_soon
from oddsdesk.surfaces.web.responses import page_response

PATIENT_HEADER = "x-oddsdesk-patient"
"""Marks a request that will wait for the venues, since its page is already on the screen."""

_EXPIRED = "Your login had ended, so nothing was changed. Log in, and do it again."

Act = Callable[[Request, PageRequest, Form], Response]


@dataclass(frozen=True)
class Site:
    pipeline: Pipeline

    def routes(self) -> list[BaseRoute]:
        acts: dict[str, Act] = {"/logout": self._log_out, "/decide": self._decide}
        acts |= {path: partial(self._submit, page) for path, page in PAGES.items() if page.act}
        return [
            *(
                Route(path, partial(self._page, page), methods=["GET"])
                for path, page in PAGES.items()
            ),
            *(_post(path, partial(self._checked, act)) for path, act in acts.items()),
            _post("/login", self._log_in),
            Route("/login", self._login_page),
            Route("/open", self._open),
            Route("/live/version", self._version),
            Mount("/static", StaticFiles(packages=[(__package__, "static")])),
        ]

    def _page(self, page: Page, request: Request) -> Response:
        page_request = None
        try:
            if (page_request := self._page_request(request)) is None:
                back = link(request.url.path, **request.query_params)
                return RedirectResponse(link("/login", next=back), 303)
            if page.calls_out and PATIENT_HEADER not in request.headers:
                page_request, values = gather_soon(page_request, page.gather)
            else:
                values = page.gather(page_request)
            return page_response(
                page.gather.__name__, {**self._frame(request, page_request), **values}
            )
        except Refusal as refusal:
            return self._refused(request, page_request, refusal)

    def _checked(self, act: Act, request: Request, form: Form) -> Response:
        """Carry out a form, if it comes from a page of a login that still holds."""
        page_request, path = None, request.url.path
        try:
            if (page_request := self._page_request(request)) is None:
                if path == "/logout":
                    return RedirectResponse("/login", 303)
                back = "/approvals" if path == "/decide" else link(path, **request.query_params)
                return self._login_page(request, {"next": back}, _EXPIRED)
            check_csrf(request, COOKIE, form)
            return act(request, page_request, form)
        except Refusal as refusal:
            return self._refused(request, page_request, refusal)

    def _submit(
        self, page: Page, request: Request, page_request: PageRequest, form: Form
    ) -> Response:
        """Carry out a page's own form. A refused one is shown again, with what was typed."""
        status, typed = 200, dict[str, str]()
        try:
            outcome = page.act(page_request, form) if page.act else {}
        except Refusal as refusal:
            outcome, status = {"problem": refusal_envelope(refusal)}, STATUSES[refusal.code]
            typed = {name: text for name, text in form.fields.items() if name != "csrf"}
        if isinstance(outcome, str):
            return RedirectResponse(outcome, 303)
        values = {**page.gather(page_request), **self._frame(request, page_request), **outcome}
        values["query"] = {**page_request.query, **typed}
        return page_response(page.gather.__name__, values, status)

    def _login_page(
        self, request: Request, form: Mapping[str, str] | None = None, why: str = ""
    ) -> Response:
        token, typed = request.cookies.get(FORM_COOKIE) or new_token(), form or request.query_params
        values = {name: typed.get(name, "") for name in ("next", "name", "namespace")}
        values |= {"why": why, "csrf": csrf_token(token)}
        response = page_response("login", self._frame(request, None) | values, 401 if why else 200)
        return with_cookie(request, response, token, FORM_COOKIE, logins.KNOWN_FOR)

    def _log_in(self, request: Request, form: Form) -> Response:
        context, mark, typed = (
            self.pipeline.context,
            request.cookies.get(MARK_COOKIE, ""),
            form.fields,
        )
        try:
            check_csrf(request, FORM_COOKIE, form)
        except Refusal as refusal:
            return self._refused(request, None, refusal)
        try:
            if "key" in typed:
                token = logins.log_in_with_key(context, typed["key"])
            else:
                namespace, name = typed.get("namespace", ""), typed.get("name", "")
                token, mark = logins.log_in_as_approver(
                    context, namespace, name, typed.get("passphrase", ""), mark
                )
        except Refusal as refusal:
            return self._login_page(request, typed, refusal.message)
        response = self._admit(request, token, typed.get("next", ""))
        if "key" in typed:
            return response
        return with_cookie(request, response, mark, MARK_COOKIE, logins.KNOWN_FOR)

    def _open(self, request: Request) -> Response:
        try:
            ticket = request.query_params.get("ticket", "")
            return self._admit(
                request, logins.log_in_with_ticket(self.pipeline.context, ticket), "/"
            )
        except Refusal as refusal:
            return self._login_page(request, {"next": "/"}, refusal.message)

    def _admit(self, request: Request, token: str, target: str) -> Response:
        """Give a browser its new login, and end the one that this replaces."""
        context = self.pipeline.context
        if replaced := request.cookies.get(COOKIE):
            logins.log_out(context, replaced)
        if target == "/" or target.partition("?")[0] not in PAGES:
            visitor = logins.visitor_of(context, token)
            target = _start_of(menu_of(visitor and PageRequest(self.pipeline, visitor, {})))
        return with_cookie(request, RedirectResponse(target, 303), token)

    def _log_out(self, request: Request, _: PageRequest, __: Form) -> Response:
        logins.log_out(self.pipeline.context, request.cookies[COOKIE])
        return with_cookie(request, RedirectResponse("/login", 303), new_token())

    def _decide(self, _: Request, page_request: PageRequest, form: Form) -> Response:
        find_operation(self.pipeline.operations(), "publish_boost")
        decisions: dict[str, Decision] = {each: each for each in get_args(Decision)}
        if (decision := decisions.get(form.fields.get("decision", ""))) is None:
            raise Refusal("invalid_argument", "A decision is approve, deny or withdraw.")
        proposal_id = form.text("proposal_id")
        decide_in_browser(
            page_request.context_for(GATE),
            page_request.visitor.approver,
            decision,
            proposal_id,
            form.fields.get("terms", ""),
        )
        return RedirectResponse(link("/approvals", decided=proposal_id), 303)

    def _version(self, request: Request) -> Response:
        if (page_request := self._page_request(request)) is None:
            return refusal_response(Refusal("unauthenticated", "Log in again."))
        return json_response(live_version(page_request))

    def _page_request(self, request: Request) -> PageRequest | None:
        visitor = logins.visitor_of(self.pipeline.context, request.cookies.get(COOKIE, ""))
        return visitor and PageRequest(self.pipeline, visitor, request.query_params)

    def _frame(self, request: Request, page_request: PageRequest | None) -> dict[str, object]:
        menu, page = menu_of(page_request), PAGES.get(request.url.path)
        return {
            "page_request": page_request,
            "query": {k: v for k, v in request.query_params.items() if k != "done"},
            "errors": page_request.errors if page_request else {},
            "contract": page_request and page_request.contract,
            "open_paths": {
                k for k, v in PAGES.items() if page_request and v.is_open_to(page_request)
            },
            "menu": menu,
            "section": page.section if page else "",
            "start": _start_of(menu),
            "path": request.url.path,
            "csrf": csrf_token(request.cookies.get(COOKIE, "")),
            "demo": self.pipeline.label.get("demo"),
        }

    def _refused(
        self, request: Request, page_request: PageRequest | None, refusal: Refusal
    ) -> Response:
        values = self._frame(request, page_request) | {"refused": refusal_envelope(refusal)}
        return page_response("refused", values, STATUSES[refusal.code])


def _post(path: str, act: Callable[[Request, Form], Response]) -> Route:
    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(act, request, await read_form(request))

    return Route(path, endpoint, methods=["POST"])


def _start_of(menu: Mapping[str, Mapping[str, str]]) -> str:
    """Return the path of the first page that the visitor may use."""
    return next((path for pages in menu.values() for path in pages), "/")
