"""What a request may ask, and its limits. The docstrings become the OpenAPI description."""

from typing import Annotated, NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict, Discriminator, Field, Strict, Tag

from penchant.model.parts import Ranking


class Limits(NamedTuple):
    n: int = 1000
    history: int = 5000
    ids: int = 20_000
    """In each of `allow`, `deny`, `users` and `items`."""
    explained: int = 100
    """The longest list that can come with reasons, and the most reasons for an item."""
    id_length: int = 1000
    body_bytes: int = 1 << 20


LIMITS = Limits()

Text = Annotated[str, Field(max_length=LIMITS.id_length)]
Id = Text | int
_NAMING = Field(description="An id or a title.")
Item = Annotated[Id, _NAMING]
ItemText = Annotated[Text, _NAMING]
Ids = Annotated[list[Id], Field(max_length=LIMITS.ids, fail_fast=True)]
Length = Annotated[int, Field(ge=0, le=LIMITS.n, description="The most entries to list.")]
Reasons = Annotated[int, Field(ge=0, le=LIMITS.explained, description="How many history items to name.")]
Value = Annotated[float, Field(ge=-1e15, le=1e15, allow_inf_nan=False)]
History = Annotated[
    Annotated[dict[Text, Value], Field(max_length=LIMITS.history), Tag("object")]
    | Annotated[list[Id], Field(max_length=LIMITS.history, fail_fast=True), Tag("array")],
    Discriminator(lambda history: "array" if isinstance(history, list) else "object"),
    Field(description="Items with their values, or just items, for someone new or on top of the user's own."),
]


class InQuery(BaseModel):
    """A name that is not known is refused: a misspelt filter must not pass for one that was applied."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @property
    def size(self) -> int:
        """How many ids it holds and asks for: a measure of the work."""
        return getattr(self, "n", 1)


class UserQuery(InQuery):
    user: Text
    n: Length = 10


class ItemQuery(InQuery):
    item: ItemText
    n: Length = 10


class PairQuery(InQuery):
    user: Text
    item: ItemText


class ExplainQuery(InQuery):
    user: Text
    item: ItemText
    n: Reasons = 5


class SearchQuery(InQuery):
    q: Text = ""
    """The starts of some words of a title, or an id. With none, the most popular items are listed."""
    n: Length = 10


class InBody(InQuery):
    model_config = ConfigDict(strict=True)

    @property
    def size(self) -> int:
        held = (len(value) for value in vars(self).values() if isinstance(value, list | dict))
        return super().size + sum(held)


class _Person(InBody):
    user: Id | None = None
    history: History | None = None
    by: Ranking = "blend"
    """Rank by all that the model learned, or by one part."""


class _Filtered(InBody):
    n: Length = 10
    allow: Ids | None = None
    """List only these."""
    deny: Ids | None = None
    """Never list these."""


class RecommendBody(_Filtered, _Person):
    include_seen: bool = False
    """List what is in the history too."""
    reasons: Reasons = 0

    @property
    def size(self) -> int:
        return super().size + self.n * self.reasons


class SimilarBody(_Filtered):
    item: Item


class ExplainBody(_Person):
    item: Item
    n: Reasons = 5


class PredictBody(InBody):
    items: Ids
    user: Id | None = None
    """One user for all the items."""
    users: Ids | None = None
    """In place of `user`, one for each item."""
    history: History | None = None
    time: Annotated[AwareDatetime, Strict(False)] | None = None
    """When the ratings are given, for a model with time windows."""
    clip: bool = True
    """Keep predictions within the range of the ratings."""
    interval: Annotated[float, Field(gt=0, lt=1)] = 0.9
    """The share of ratings that should fall between `low` and `high`."""
