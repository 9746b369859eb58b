import pytest

from penchant.data.options import ReadOptions
from penchant.data.readers.queries import read_history, read_ids, read_pairs
from penchant.errors import PenchantError

NONE = ReadOptions()


@pytest.mark.parametrize(
    "text",
    [
        "9,007 / 1,x / 9,007",
        "item,user / 007,9 / x,1 / 007,9",
        "9\t007\t?\t1 / 1\tx\t\t2 / 9\t007\tgood\t3",
        "user,item,food,service / 9,007,1,2 / 1,x / 9,007,,",
    ],
)
def test_pairs_keep_their_order_and_repeats_whatever_else_the_rows_hold(file, text):
    users, items, _ = read_pairs(file(text), NONE)
    assert (users.tolist(), items.tolist()) == ([9, 1, 9], ["007", "x", "007"])


def test_pairs_keep_their_spelling_across_blocks(file, small_blocks):
    users = [*map(str, range(200)), "007"]
    assert read_pairs(file(" / ".join(f"{user},1" for user in users)), NONE)[0].tolist() == users


def test_a_header_alone_holds_no_pairs(file):
    assert len(read_pairs(file("user,item"), NONE)[0]) == 0


@pytest.mark.parametrize(
    ("text", "history"),
    [
        ("50,5 / 181,3.7", [(50, 5), (181, 3.7)]),
        ("50 5", [(50, 5)]),
        ("x 5 / y 3", [("x", 5), ("y", 3)]),
        ("50 / 181", [(50, None), (181, None)]),
        ("Rating;Title / 4,5;Up / ?;Heat", [("Up", 4.5)]),
        ("id,rating / 50,5", [(50, 5)]),
        ("item / x", [("x", None)]),
        ("me,50,5 / me,181,4", [(50, 5), (181, 4)]),
        ("user,item / me,50", [(50, None)]),
        ("50,5,2024-01-05", [(50, 5)]),
        ("Apollo 13", [("Apollo 13", None)]),
        ("Toy Story (1995) / Star Wars (1977)", [("Toy Story (1995)", None), ("Star Wars (1977)", None)]),
        ("Toy Story / Up, 4", [("Toy Story", None), ("Up", 4)]),
        ('Matrix, The (1999),5 / "Birds, The",2', [("Matrix, The (1999)", 5), ("Birds, The", 2)]),
        ("title,rating / Matrix, The (1999),5", [("Matrix, The (1999)", 5)]),
        ("item,rating", []),
        ("", []),
    ],
)
def test_a_history_is_items_or_titles_with_or_without_values(file, text, history):
    assert read_history(file(text), NONE) == history


@pytest.mark.parametrize(
    ("text", "message"), [("a,x,5 / b,y,3", "one person's"), ("x,5 / y,good", 'line 2: "good"')]
)
def test_a_faulty_history_is_refused(file, text, message):
    with pytest.raises(PenchantError, match=message):
        read_history(file(text), NONE)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("1 / 2", [1, 2]),
        ("movie id / 007 /  / 7", ["007", "7"]),
        ("id / x", ["x"]),
        ("Up / 1917 / 300", ["Up", "1917", "300"]),
        ("1,Toy Story / 2,Up", [1, 2]),
        ("stock,sku / 3,x", ["x"]),
        ("Matrix, The (1999) / Toy Story 2", ["Matrix, The (1999)", "Toy Story 2"]),
        ("Rocky 2 / Alien 3", ["Rocky 2", "Alien 3"]),
        ("", []),
    ],
)
def test_a_list_of_ids_has_one_on_each_line(file, text, ids):
    assert read_ids(file(text)) == ids
