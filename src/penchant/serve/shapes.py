"""The shapes of the answers, for the OpenAPI description. A key with a default is there where it applies."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from penchant.data.ids import Id
from penchant.data.options import Feedback
from penchant.model.parts import Ranking


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Refusal(Shape):
    detail: str
    """What is wrong, and what to do."""


class Answer(Shape):
    warnings: list[str] = []
    """What was passed over, such as unknown items in a history."""


class Item(Shape):
    item: Id
    title: str = ""


class Seen(Item):
    value: float


class Reason(Seen):
    contribution: float
    """What this item of the history adds to the score."""
    rating: float | None = None
    """What it adds to the predicted rating."""


class Similar(Item):
    score: float


class Recommended(Similar):
    prediction: float | None = None
    """The predicted rating, from a model of ratings."""
    reasons: list[Reason] = []


class Found(Item):
    users: int
    """How many have rated or chosen it."""


class Prediction(Shape):
    user: Id
    item: Id
    prediction: float
    fallback: bool
    """Whether the user or the item is unknown."""
    std: float | None = None
    low: float | None = None
    high: float | None = None


class Recommendations(Answer):
    items: list[Recommended]
    fallback: bool
    """Whether nothing is known of this person, so that these are the popular, well-liked items."""


class SimilarItems(Answer):
    items: list[Similar]


class Predictions(Answer):
    predictions: list[Prediction]


class Term(Shape):
    term: str
    """Such as "mean", "item bias", or "history" for an item of it."""
    item: Id | None
    title: str = ""
    value: float | None
    contribution: float
    rating: float | None = None
    """What it adds to the predicted rating."""


class Explanation(Answer, Similar):
    prediction: float | None
    """Unclipped, or null from a model without ratings."""
    fallback: bool
    reasons: list[Reason]
    terms: list[Term]
    """The whole sum that makes the score."""


class Matches(Answer):
    items: list[Found]


class UserHistory(Answer):
    items: list[Seen]
    """The highest values first."""
    total: int


class Health(Shape):
    status: Literal["ok"]
    version: str
    """The start of the SHA-256 of the model file that is being served."""
    problem: str | None
    """Why the model file, as it is now, is not the one being served."""


class Scale(Shape):
    low: float
    high: float


class ModelInformation(Shape):
    version: str
    since: datetime
    feedback: Feedback
    users: int
    items: int
    rows: int
    titles: bool
    scale: Scale | None
    """The range of the ratings."""
    rankings: list[Ranking]
    """What `by` may be."""
    example_user: Id
    settings: dict[str, Any]
    limits: dict[str, int]
