"""The routes and the page."""

from collections.abc import Awaitable, Callable, Coroutine
from importlib.metadata import version
from importlib.resources import files
from typing import Annotated, Any, NamedTuple, get_type_hints
from urllib.parse import parse_qsl

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import ValidationError

from penchant.errors import PenchantError
from penchant.serve import answers, questions, refusals, shapes
from penchant.serve.dispatch import Dispatcher, respond
from penchant.serve.guard import OPEN_PATHS, Access, Guard
from penchant.serve.live import Live
from penchant.serve.questions import LIMITS

_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


class _Route(NamedTuple):
    method: str
    path: str
    question: type[questions.InQuery]
    work: Callable[..., answers.Json]
    """Its docstring describes the route."""
    shape: type[shapes.Shape]


_ROUTES = [
    _Route("GET", "/recommend", questions.UserQuery, answers.for_user, shapes.Recommendations),
    _Route("POST", "/recommend", questions.RecommendBody, answers.recommend, shapes.Recommendations),
    _Route("GET", "/predict", questions.PairQuery, answers.predict_pair, shapes.Prediction),
    _Route("POST", "/predict", questions.PredictBody, answers.predict, shapes.Predictions),
    _Route("GET", "/similar", questions.ItemQuery, answers.similar, shapes.SimilarItems),
    _Route("POST", "/similar", questions.SimilarBody, answers.similar, shapes.SimilarItems),
    _Route("GET", "/explain", questions.ExplainQuery, answers.explain, shapes.Explanation),
    _Route("POST", "/explain", questions.ExplainBody, answers.explain, shapes.Explanation),
    _Route("GET", "/search", questions.SearchQuery, answers.search, shapes.Matches),
    _Route("GET", "/history", questions.UserQuery, answers.history, shapes.UserHistory),
]


class QuickRoute(APIRoute):
    """Gives a query straight to its Pydantic model. FastAPI's way takes as long as ranking the items."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        if self.methods != {"GET"}:
            return super().get_route_handler()
        query_kind = get_type_hints(self.endpoint).get("asked")

        async def handle(request: Request) -> Response:
            asked = [_checked(query_kind, request.scope["query_string"])] if query_kind else []
            response: Response = await self.endpoint(*asked)
            return response

        return handle


def create_app(live: Live, access: Access, **options: Any) -> FastAPI:
    app = FastAPI(
        title="Penchant",
        summary="Recommendations and predicted ratings from one model.",
        version=version("penchant"),
        docs_url=None,  # FastAPI's own pages load their scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        responses={
            code: {"model": shapes.Refusal, "description": why} for code, why in refusals.CAUSES.items()
        },
        exception_handlers={
            PenchantError: refusals.of_mistake,
            RequestValidationError: refusals.of_malformed,
            405: refusals.of_method,
        },
        generate_unique_id_function=lambda route: route.name,
        **options,
    )
    app.router.route_class = QuickRoute
    app.add_middleware(Guard, access)
    dispatcher = Dispatcher(live)
    for route in _ROUTES:
        _add_route(app, dispatcher, route)
    _add_status(app, live)
    for path, (name, kind) in _PAGE.items():
        app.add_route(path, _page_file(name, kind), include_in_schema=False)
    if access.token:
        _describe_token(app.openapi())
    return app


def _checked(kind: type[questions.InQuery], query: bytes) -> questions.InQuery:
    pairs = parse_qsl(query.decode(errors="replace"), keep_blank_values=True)
    if len(options := dict(pairs)) < len(pairs):
        raise PenchantError("An option is given twice. Ask about one user or item at a time.")
    try:
        return kind.model_validate(options)
    except ValidationError as error:
        faults = [{**fault, "loc": ("query", *fault["loc"])} for fault in error.errors()]
        raise RequestValidationError(faults) from None


def _add_route(app: FastAPI, dispatcher: Dispatcher, route: _Route) -> None:
    async def endpoint(asked: questions.InQuery) -> Response:
        return await dispatcher.answer(route.work, asked)

    has_body = route.method == "POST"
    endpoint.__annotations__["asked"] = route.question if has_body else Annotated[route.question, Query()]
    app.add_api_route(
        route.path,
        endpoint,
        methods=[route.method],
        name=f"{route.method.lower()}_{route.path[1:]}",
        description=route.work.__doc__,
        response_model=route.shape,
        max_body_size=LIMITS.body_bytes if has_body else None,
    )


def _add_status(app: FastAPI, live: Live) -> None:
    @app.get("/model", response_model=shapes.ModelInformation)
    async def model_information() -> Response:
        """The model's data and settings, and the server's limits."""
        return respond(answers.information(live.served))

    @app.get("/health", response_model=shapes.Health)
    async def health() -> Response:
        """Answers once the model is warm, and names the version that is being served."""
        return respond({"status": "ok", "version": live.served.version, "problem": live.problem})


def _page_file(name: str, kind: str) -> Callable[[Request], Awaitable[Response]]:
    content = (files(__package__) / "page" / name).read_bytes()

    async def send(_: Request) -> Response:
        return Response(content, media_type=kind, headers={"Content-Security-Policy": _POLICY})

    return send


def _describe_token(description: dict[str, Any]) -> None:
    """The guard checks it, out of FastAPI's sight."""
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path in description["paths"].keys() - OPEN_PATHS:
        for operation in description["paths"][path].values():
            operation["security"] = [{"token": []}]
