"""The figures put into words. A difference that chance could explain is not called one."""

import math
from typing import Literal, NamedTuple

import numpy as np

from penchant.data.phrases import counted
from penchant.evaluation.results import Evaluation
from penchant.plot import accuracy
from penchant.plot.groups import Estimate, Group
from penchant.plot.study import Role, Study

Tone = Literal["good", "bad", "plain"]


class Verdict(NamedTuple):
    question: str
    answer: str
    evidence: str
    tone: Tone = "plain"


def verdicts(study: Study, evaluation: Evaluation) -> list[Verdict]:
    found = [_strangers(evaluation)] if study.held_out.is_mostly_new() else []
    if study.is_judged:
        found.append(_lists(study, evaluation))
    if study.model.parts.ratings:
        found.append(_ratings(study, evaluation))
    return found + [verdict for role in ("user", "item") if (verdict := _weakest(study, role))]


def reach(study: Study) -> str:
    """How much of the catalogue the lists hold."""
    items = len(study.model.items)
    ours, theirs = (np.count_nonzero(accuracy.exposure(lists, items)) for lists in study.lists)
    return (
        f"The lists of {counted(len(study.chosen), 'user')} hold {ours:,} of {counted(items, 'item')}; "
        f"best-sellers' hold {theirs:,}. The further right a curve, the deeper it reaches into the tail."
    )


def honesty(study: Study) -> str:
    """Whether intervals hold what they claim."""
    (held,) = accuracy.shares_held(study, [0.9])
    return f"The 90% intervals hold {held:.1%} of the test ratings. Below the dashes, they are too narrow."


def _strangers(evaluation: Evaluation) -> Verdict:
    evidence = (
        f"{evaluation['fallbacks'] / evaluation['rows']:.0%} of its rows have a new user or item, so this "
        "page mainly measures the fallback. Holding out each user's last rows tests those it knows."
    )
    return Verdict("Does it know the test set's ids?", "Mostly not", evidence, "bad")


def _lists(study: Study, evaluation: Evaluation) -> Verdict:
    metric, (ours, theirs) = f"ndcg@{study.k}", study.finds
    model, baseline = evaluation[metric], evaluation["baselines"]["best-sellers"][metric]
    ratio = f", {model / baseline:.3g}\N{MULTIPLICATION SIGN} their score" if model and baseline else ""
    answer, tone = _answer(Estimate.mean_of(ours.ndcg - theirs.ndcg), ratio)
    evidence = f"{metric.upper()} is {model:#.3g}, against {baseline:#.3g} for best-sellers."
    return Verdict("Better lists than best-sellers?", answer, evidence, tone)


def _ratings(study: Study, evaluation: Evaluation) -> Verdict:
    ours, theirs = study.squared_errors
    model, baseline = evaluation["rmse"], evaluation["baselines"]["biases"]["rmse"]
    change = model / baseline - 1 if baseline else 0
    gain = f", {abs(change):.1%} {'less' if change < 0 else 'more'} error" if change else ""
    answer, tone = _answer(Estimate.mean_of(theirs - ours), gain)
    evidence = f"RMSE is {model:#.4g}, against {baseline:#.4g} for user and item biases alone."
    return Verdict("Better ratings than averages?", answer, evidence, tone)


def _answer(lead: Estimate, how_much: str) -> tuple[str, Tone]:
    if not lead.is_sure:
        return "Too few to tell", "plain"
    if abs(lead.value) <= lead.margin:
        return "No clear difference", "plain"
    return (f"Yes{how_much}", "good") if lead.value > 0 else (f"No{how_much}", "bad")


def _weakest(study: Study, role: Role) -> Verdict | None:
    """By lists, which is what most models are for, or by ratings if no list could be judged."""
    if study.is_judged:
        groups, sign, baseline = study.list_quality(role), 1, "best-sellers"
        measure, form = (f"NDCG@{study.k}", "#.3g") if role == "user" else ("The share found", ".1%")
    elif study.model.parts.ratings:
        groups, sign, baseline, measure, form = study.errors(role), -1, "biases alone", "RMSE", "#.4g"
    else:
        return None
    groups = sorted((each for each in groups if each.model.is_sure), key=lambda each: sign * each.model.value)
    if len(groups) < 2:
        return None

    def beats(one: Estimate, other: Estimate) -> bool:
        return sign * (one.value - other.value) > math.hypot(one.margin, other.margin)

    # Best-sellers win on the most popular items by offering nothing else, which is no failure of the model.
    beaten = [group for group in groups if role == "user" and beats(group.baseline, group.model)]
    question, worst, best = f"Which {role}s does it serve worst?", (beaten or groups)[0], groups[-1]
    figure = f"{measure} is {worst.model.value:{form}} there"
    if beaten:
        evidence = f"{figure}, and {baseline} do better, with {worst.baseline.value:{form}}."
        return Verdict(question, _members(worst, study), evidence, "bad")
    if beats(best.model, worst.model):
        evidence = f"{figure}, against {best.model.value:{form}} for {_members(best, study).lower()}."
        return Verdict(question, _members(worst, study), evidence)
    return Verdict(
        question, "None stand out", f"{role.capitalize()}s with few and many {study.rows} fare alike."
    )


def _members(group: Group, study: Study) -> str:
    if group.name == "new":
        return "New ones"
    return f"Those with {group.name} {study.rows[:-1] if group.name == '1' else study.rows}"
