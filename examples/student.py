"""Films for you, from MovieLens and ten ratings of your own, each with its reasons.

    python examples/student.py [DATA]

MovieLens 100k is downloaded on first use. Change the ratings below: a title need not be exact.
"""

import sys

import penchant as pc

MINE = {
    "Star Wars (1977)": 5,
    "Blade Runner (1982)": 5,
    "Alien (1979)": 4,
    "Brazil (1985)": 5,
    "Fargo (1996)": 4,
    "Toy Story (1995)": 4,
    "Titanic (1997)": 2,
    "Grease (1978)": 1,
    "Top Gun (1986)": 2,
    "Pretty Woman (1990)": 1,
}

data = pc.read(sys.argv[1] if len(sys.argv) > 1 else "ml-100k")
print(data.summary())

print("\nIs the model better than an average, or a list of best-sellers?")
train, test = data.split(test=0.2)
print(pc.evaluate(pc.fit(train), test))

print("\nFor you, from a model of all the ratings:")
model = pc.fit(data)
for film in model.recommend(history=MINE, n=5):
    print(f"{film['rank']}. {film['title']}, which you might rate {film['prediction']:.1f}")
    for reason in model.explain(item=film["item"], history=MINE, n=2).reasons:
        print(f"     because you gave {reason['title']} a {reason['value']:g}")
