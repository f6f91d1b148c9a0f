"""Settings that are valid, but will not do what the user most likely meant."""

from collections.abc import Iterator

from distbli.core.messages import listed
from distbli.formats.locations import public
from distbli.pipeline.plan import Plan
from distbli.rank import weights


def cautions(plan: Plan) -> Iterator[str]:
    """Warnings that follow from the plan alone, so they come before any work."""
    points = [point.inputs for point in plan.points]
    takes_seeds = any(point.config.method.takes_seeds for point in plan.points)
    if not takes_seeds and any(inputs.data.seeds for inputs in points):
        yield "data.seeds is not used: it needs method=mixed, supervised or parallel"
    asked = ((point, one) for point in plan.points for one in point.inputs.directions)
    unseeded = (one for own, one in asked if own.is_seeded(one) and one not in own.inputs.seeds)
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
    lost = (name for one in points for name in kept & set(one.languages) if one.is_unreadable(name))
    if names := listed(sorted(lost)):
        yield f"the files of {names} cannot be read, so their stored results stay as they are"
    unscored = (
        direction
        for job in plan.jobs
        for direction, row in job.finished.items()
        if row["n_test"] is not None and direction not in job.point.inputs.gold
    )
    if names := listed(map("-".join, unscored)):
        yield f"the stored scores of {names} are dropped; the earlier data.gold brings them back"
