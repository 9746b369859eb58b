"""The one form that every refusal takes."""

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from penchant.errors import PenchantError

CAUSES = {
    400: "The body cannot be read",
    401: "The token is missing or wrong",
    403: "The server does not go by this host name",
    404: "The model does not know the user or item",
    413: "The body is too large",
    422: "The request is malformed, passes a limit, or makes no sense to this model",
    429: "Too many large requests are waiting",
}


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": message}, status, headers)


async def of_mistake(_: Request, error: PenchantError) -> Response:
    return refusal(422, str(error))


async def of_method(request: Request, _: Exception) -> Response:
    """Starlette's own answer names the methods of only the first route with this path."""
    routes = (route for route in request.app.routes if route.path == request.scope["path"])
    methods = ", ".join(sorted({method for route in routes for method in route.methods}))
    return refusal(405, f"This route takes {methods}.", {"Allow": methods})


async def of_malformed(_: Request, error: RequestValidationError) -> Response:
    """The first fault, in a line. FastAPI's own answer repeats the input, which JSON cannot always hold."""
    fault = min(error.errors(), key=lambda each: each["type"] == "missing")  # a misspelt name says more
    source, *place = fault["loc"]
    is_no_id = fault["type"] == "string_type" and place[-1] == "constrained-str"
    if isinstance(error.body, bytes) or (source == "body" and not place):
        message = "Send a JSON object as the body, with the header: Content-Type: application/json"
    elif fault["type"] == "json_invalid":
        message = f"The body is not JSON: {fault['ctx']['error']}, at character {place[0]}."
    elif fault["type"] == "dict_type" or (is_no_id and place[0] == "history"):
        message = 'history: Give items with their values, as in {"50": 5}, or an array of ids.'
    elif is_no_id:
        message = f"{place[0]}: An id should be text or a whole number."
    elif fault["type"] == "extra_forbidden":
        message = f"{place[0]!s:.100}: This route has no such option. /openapi.json lists those that it has."
    else:
        message = f"{place[0] if place else source}: {fault['msg']}."
    return refusal(422, message)
