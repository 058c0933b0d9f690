"""An exposure in one word, and what to do about it."""

from typing import Any, NamedTuple

from graphveil.release.settings import ERASING

EXPOSED_FROM = 0.7
ACCEPTABLE = 0.4  # The exposure of members who are mixed with three times as many others, as by the default decoys.
NEAR_CHANCE = 0.1
ROUNDING = 1e-9

MEANINGS = {
    "exposed": "At least one known adversary recovers most of the group.",
    "partly exposed": "At least one known adversary recovers a good part of the group.",
    "mostly hidden": "The adversaries that were tried recover only a small part of it, or mix it with many others.",
    "hidden": "No adversary that was tried finds it much better than it finds a random set of nodes.",
    "not fully audited": "A whole kind of adversary failed, so a low score proves nothing.",
}


class Decision(NamedTuple):
    level: str  # "good", "mixed" or "bad".
    decision: str
    next_step: str


def verdict(exposure: float, chance: float, blind_spots: bool = False) -> str:
    """A word for an exposure. With ``blind_spots``, a whole kind of adversary did not run.

    >>> verdict(0.3, chance=0.25), verdict(0.3, chance=0.25, blind_spots=True)
    ('hidden', 'not fully audited')
    """
    if exposure >= EXPOSED_FROM:
        return "exposed"
    near_chance = exposure <= chance + NEAR_CHANCE
    if not near_chance and not within(exposure, ACCEPTABLE):
        return "partly exposed"
    if blind_spots:
        return "not fully audited"
    return "hidden" if near_chance else "mostly hidden"


def within(exposure: float, limit: float) -> bool:
    return exposure <= limit + ROUNDING


def passes(group: dict[str, Any], limit: float | None) -> bool:
    """Whether a group's audit is complete and meets the user's limit, or without one, calls it hidden."""
    if limit is None:
        return group["verdict"] in ("hidden", "mostly hidden")
    return not group["blind_spots"] and within(group["exposure"], limit)


def _fault(groups: list[dict[str, Any]], limit: float | None) -> str:
    """Why the most exposed of the groups that do not pass does not, if there is one."""
    failing = [group for group in groups if not passes(group, limit)]
    if not failing:
        return ""
    group = max(failing, key=lambda group: group["exposure"])
    who = "the group" if len(groups) == 1 else f"the group {group['name']!r}"
    if limit is not None and not within(group["exposure"], limit):
        return f"{who} has an exposure of {group['exposure']:.2f}, above your limit of {limit:g}"
    return f"{who} is {'not fully audited' if limit is not None else group['verdict']}"


def on_release(
    groups: list[dict[str, Any]], limit: float | None, obstacles: list[Decision], is_update: bool
) -> Decision:
    """``obstacles`` are what neither the audit nor the bound covers."""
    fault = _fault(groups, limit)
    bounded = all(group["guarantee"] and within(group["guarantee"]["f1"], limit or ACCEPTABLE) for group in groups)
    remedy = f"For a proven bound of {ACCEPTABLE}, conceal the original with --decoys 3 instead, if so many fit."
    if bounded:
        remedy = "Ask for more --decoys if you can, but do not try seeds until the score is low: that voids the bound."
    if is_update:
        remedy = "If the last release is public, do not conceal afresh: the two could be compared to name the members."
    if fault and not bounded:
        return Decision("bad", f"Do not publish: {fault}.", remedy)
    if obstacles:
        return obstacles[0]
    publish = "Publish only the folder 'release', and say that it was edited. Keep the whole output for --previous."
    if fault:
        return Decision(
            "mixed",
            f"Publish only if the bound is enough for you: it holds, but by the audit {fault}.",
            f"The bound is on average, and a small group can score above it by luck. {remedy} Otherwise: {publish}",
        )
    if not bounded:
        decision = "Publish with care: the audit passes, but a better adversary may succeed."
        return Decision("mixed", decision, f"{remedy} Otherwise: {publish}")
    return Decision("good", "Publish: the bound holds and the audit passes.", publish)


def on_audit(groups: list[dict[str, Any]], limit: float | None, method: str | None, giveaways: list[str]) -> Decision:
    """``giveaways`` say what names a group, whatever its exposure."""
    if fault := _fault(groups, limit) or next(iter(giveaways), ""):
        return Decision("bad", f"Do not publish as it is: {fault}.", "Run graphveil conceal on the original files.")
    step = "For a proven bound, run graphveil conceal on the original files."
    if method in ERASING:
        step = "If this release has decoys, rely on the bound that its own report states."
    if method is None:
        step += " If these files are a release, audit them with --method, as an adversary who knows it would."
    return Decision("mixed", "The audit passes, but a better adversary may succeed.", step)
