"""What people call their columns. Within a role, an earlier word is preferred to a later one."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

Role = Literal["user", "item", "value", "time", "title", "weight"]
"""No name claims the role of weight: only the caller can give it."""

_USERS = """user customer cust reviewer member visitor client buyer shopper listener reader viewer player
    rater critic subscriber account profile person student usuario utilisateur benutzer nutzer kunde cliente
    session playlist 用户 用戶 顾客 客户 会员 买家 读者 观众"""
_ITEMS = """item movie film product book track song game anime show video article recipe business
    restaurant hotel place venue course joke news app content stock album artist artikel produkt producto
    produit pelicula 物品 电影 電影 影片 商品 产品 图书 书籍 歌曲 音乐 视频 项目 歌手"""
_RATINGS = """rating ratings rate stars star score overall grade vote bookrating movierating userrating
    reviewscore starrating liked like bewertung 评分 評分 打分 分数 评价 星级 得分"""
_COUNTS = """quantity qty count counts plays playcount listens listencount clicks clickcount views
    viewcount purchases purchasecount orders units visits checkins frequency freq times hours playtime
    minutes watchtime duration confidence numplays numclicks timesbought timesplayed timesviewed
    menge anzahl
    数量 次数 播放次数 播放量 点击次数 点击量 购买次数 购买数量 时长"""
_VALUES = "value weight 值 权重"
_TIMES = """timestamp time datetime date ts unixreviewtime unixtime ratedat createdat updatedat eventtime
    reviewtime reviewdate ratingdate daterated orderdate purchasedate invoicedate day when datum
    时间戳 时间 時間 日期 评分时间"""
_OTHERS = "id index unnamed0 row price unitprice age year zip zipcode 序号 价格 年龄"
_CORNERS = ("id", "name", "index", "unnamed0", "姓名")

_ID_ENDINGS = ("id", "idx", "no", "number", "code", "key", "编号")
_NAME_ENDINGS = ("title", "name", "名称", "名")


def _joined(words: str, endings: tuple[str, ...]) -> list[str]:
    return [word + ending for word in words.split() for ending in endings]


_NAMES: dict[Role, list[str]] = {
    "user": ["uid", *_joined(_USERS, _ID_ENDINGS), *_USERS.split(), *_joined(_USERS, _NAME_ENDINGS[1:])],
    "item": ["iid", *_joined(_ITEMS, _ID_ENDINGS), "asin", "isbn", "sku", "mid", *_ITEMS.split()],
    "value": f"{_RATINGS} {_COUNTS} {_VALUES}".split(),
    "time": _TIMES.split(),
    "title": ["title", "标题", "片名", "书名", "歌名", *_joined(_ITEMS, _NAME_ENDINGS)],
}
_RANKS = {name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names)}


def plain(name: object) -> str:
    """A name without its case, accents, punctuation, or a note such as `(1-5)` or `:token`."""
    bare = re.sub(r"(?<=\w)\s*[(\[:].*", "", unicodedata.normalize("NFKD", str(name)[:200]))
    return "".join(filter(str.isalnum, bare.casefold()))


def role_of(name: object) -> Role | None:
    return _RANKS.get(plain(name), (None,))[0]


def rank_of(name: object) -> int:
    return _RANKS[plain(name)][1]


def means_ratings(name: object) -> bool:
    return plain(name) in _RATINGS.split()


def means_counts(name: object) -> bool:
    return plain(name) in _COUNTS.split()


def is_no_value(name: object) -> bool:
    """Whether a column with this name holds something other than a rating, even if it holds numbers."""
    is_id = re.search(r"([\W_](?i:id|no)|[a-z]I[dD]|[a-z]No|编号)$", str(name))
    return bool(is_id) or role_of(name) not in (None, "value") or plain(name) in ("", *_OTHERS.split())


def is_corner(name: object) -> bool:
    """Whether a cell could head a wide table's column of row labels: `user`, `name`, `user/movie`."""
    return role_of(rows_named(name)) in ("user", "item", "title") or plain(rows_named(name)) in _CORNERS


def rows_named(corner: object) -> str:
    """What a corner cell such as `user/movie` calls the rows."""
    return re.split(r"[/\\|]", str(corner))[0]


def id_column(header: Sequence[object], role: str) -> int | None:
    """In a table that describes users or items, where a bare `id` beats `movie` but not `movie_id`."""
    names = [plain(name) for name in header]
    best = min((name for name in names if role_of(name) == role), key=rank_of, default="")
    name = "id" if "id" in names and not best.endswith("id") else best
    return names.index(name) if name else None
