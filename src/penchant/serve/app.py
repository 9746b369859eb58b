"""The routes, the page, and the one form that every refusal takes."""

from collections.abc import Awaitable, Callable, Coroutine
from importlib.metadata import version
from importlib.resources import files
from typing import Annotated, Any, get_type_hints
from urllib.parse import parse_qsl

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import ValidationError

from penchant.errors import PenchantError
from penchant.serve import answers, questions, shapes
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
_REFUSALS = {
    400: "The body cannot be read",
    401: "The token is missing or wrong",
    403: "The server does not go by this host name",
    404: "The model does not know the user or item",
    413: "The body is too large",
    422: "The request is malformed, passes a limit, or makes no sense to this model",
    429: "Too many large requests are waiting",
}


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
        responses={code: {"model": shapes.Refusal, "description": why} for code, why in _REFUSALS.items()},
        exception_handlers={
            PenchantError: _refuse_mistake,
            RequestValidationError: _refuse_malformed,
            405: _refuse_method,
        },
        generate_unique_id_function=lambda route: route.name,
        **options,
    )
    app.router.route_class = QuickRoute
    app.add_middleware(Guard, access)
    _add_questions(app, Dispatcher(live))
    _add_status(app, live)
    for path, (name, kind) in _PAGE.items():
        app.add_route(path, _page_file(name, kind), include_in_schema=False)
    if access.token:
        _describe_token(app.openapi())
    return app


def _checked(kind: type[questions.InQuery], query: bytes) -> questions.InQuery:
    try:
        return kind.model_validate(dict(parse_qsl(query.decode(errors="replace"), keep_blank_values=True)))
    except ValidationError as error:
        fault = error.errors()[0]
        raise RequestValidationError([{**fault, "loc": ("query", *fault["loc"])}]) from None


def _add_questions(app: FastAPI, dispatcher: Dispatcher) -> None:
    def post(path: str, shape: type[shapes.Shape]) -> Callable[..., Any]:
        return app.post(path, response_model=shape, max_body_size=LIMITS.body_bytes)

    @app.get("/recommend", response_model=shapes.Recommendations)
    async def recommend_for_user(asked: Annotated[questions.UserQuery, Query()]) -> Response:
        """The best items that a user has not seen. A stranger gets the popular ones, as a fallback."""
        return await dispatcher.recommend(asked)

    @post("/recommend", shapes.Recommendations)
    async def recommend(asked: questions.RecommendBody) -> Response:
        """The best items for a user, a history or both, with filters and reasons."""
        return await dispatcher.answer(answers.recommend, asked)

    @app.get("/predict", response_model=shapes.Prediction)
    async def predict_pair(asked: Annotated[questions.PairQuery, Query()]) -> Response:
        """The rating that a user would give an item."""
        return await dispatcher.answer_for_item(answers.predict_pair, asked)

    @post("/predict", shapes.Predictions)
    async def predict(asked: questions.PredictBody) -> Response:
        """The ratings of many pairs, or of many items for one user or history, in the order given."""
        return await dispatcher.answer(answers.predict, asked)

    @app.get("/similar", response_model=shapes.SimilarItems)
    async def similar(asked: Annotated[questions.ItemQuery, Query()]) -> Response:
        """The items most like an item."""
        return await dispatcher.answer_for_item(answers.similar, asked)

    @post("/similar", shapes.SimilarItems)
    async def similar_with_filters(asked: questions.SimilarBody) -> Response:
        """The items most like an item, among some."""
        return await dispatcher.answer(answers.similar, asked)

    @app.get("/explain", response_model=shapes.Explanation)
    async def explain_for_user(asked: Annotated[questions.ExplainQuery, Query()]) -> Response:
        """What a user's score for an item is made of."""
        return await dispatcher.answer(answers.explain, asked)

    @post("/explain", shapes.Explanation)
    async def explain(asked: questions.ExplainBody) -> Response:
        """What the score for an item is made of, for a user, a history or both."""
        return await dispatcher.answer(answers.explain, asked)

    @app.get("/search", response_model=shapes.Matches)
    async def search(asked: Annotated[questions.SearchQuery, Query()]) -> Response:
        """Items by title or id."""
        return await dispatcher.answer(answers.search, asked)

    @app.get("/history", response_model=shapes.UserHistory)
    async def history(asked: Annotated[questions.UserQuery, Query()]) -> Response:
        """What a user had rated or chosen when the model was made."""
        return await dispatcher.answer(answers.history, asked)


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


async def _refuse_mistake(_: Request, error: PenchantError) -> Response:
    return respond({"detail": str(error)}, 422)


async def _refuse_method(request: Request, _: Exception) -> Response:
    """Starlette's own answer names the methods of only the first route with this path."""
    routes = (route for route in request.app.routes if route.path == request.scope["path"])
    methods = ", ".join(sorted({method for route in routes for method in route.methods}))
    return JSONResponse({"detail": f"This route takes {methods}."}, 405, {"Allow": methods})


async def _refuse_malformed(_: Request, error: RequestValidationError) -> Response:
    """The first fault, in a line. FastAPI's own answer repeats the input, which JSON cannot always hold."""
    fault = error.errors()[0]
    source, *place = fault["loc"]
    if isinstance(error.body, bytes) or (source == "body" and not place):
        message = "Send a JSON object as the body, with the header: Content-Type: application/json"
    elif fault["type"] == "json_invalid":
        message = f"The body is not JSON: {fault['ctx']['error']}, at character {place[0]}."
    elif place[-1] == "constrained-str" and fault["type"] == "string_type":
        message = f"{place[0]}: An id should be text or a whole number."
    elif fault["type"] == "dict_type":
        message = 'history: Give items with their values, as in {"50": 5}, or an array of items.'
    elif fault["type"] == "extra_forbidden":
        message = f"{place[0]!s:.100}: This route has no such option. /openapi.json lists those that it has."
    else:
        message = f"{place[0] if place else source}: {fault['msg']}."
    return respond({"detail": message}, 422)
