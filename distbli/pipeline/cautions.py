"""Settings that are valid, but will not do what the user most likely meant."""

from collections.abc import Iterator

from distbli.core.messages import listed
from distbli.formats.locations import public
from distbli.pipeline.plan import Plan, Point
from distbli.rank import weights


def cautions(plan: Plan) -> Iterator[str]:
    """Warnings that follow from the plan alone, so they come before any work."""
    points = [point.inputs for point in plan.points]
    yield from dict.fromkeys(filter(None, map(_left_out, plan.points)))
    unseeded = (
        direction
        for point in plan.points
        for direction in point.inputs.directions
        if point.config.method.needs_seeds and direction not in point.inputs.seeds
    )
    if names := listed(map("-".join, unseeded)):
        yield f"data.seeds holds no dictionary for {names}, which will end in an error"
        yield "method=mixed aligns the directions without seeds as auto does"
    given = [(inputs.data.gold, inputs.directions[0]) for inputs in points if inputs.data.gold]
    if given and not any(inputs.gold for inputs in points):
        folder = public(given[0][0]) if isinstance(given[0][0], str) else "data.gold"
        example = "-".join(given[0][1])
        yield f"nothing is scored: {folder} holds no gold for these pairs, such as {example}.txt"
    for model in {point.config.method.encoder for point in plan.points}:
        yield from filter(None, [model and weights.caveat("encoder", model)])
    yield from dict.fromkeys(filter(None, (p.config.method.confidence_caveat for p in plan.points)))
    kept = {name for row in plan.done for name in (row["src"], row["tgt"])}
    lost = (
        name
        for inputs in points
        for name in kept & set(inputs.languages)
        if inputs.is_unreadable(name)
    )
    if names := listed(sorted(lost)):
        yield f"the files of {names} cannot be read, so their stored results stay as they are"


def _left_out(point: Point) -> str | None:
    """Names the inputs that are given, and that the point's method does not read."""
    data, method = point.config.data, point.config.method
    is_unread = {
        "data.vectors": data.vectors and not point.inputs.vectors,
        "data.text": data.text and not point.inputs.texts,
        "data.seeds": data.seeds and not method.takes_seeds,
    }
    if not (keys := [key for key, unread in is_unread.items() if unread]):
        return None
    return f"method={method.name} leaves out {' and '.join(keys)}; method=mixed uses all inputs"
