"""Ways to conceal a group. Each takes ``(graph, target, budget, *, n_edits, p, seed)`` and returns ``Edits``."""

from collections.abc import Callable

from graphveil.edits import Edits
from graphveil.hiding import controls, deception, dice, fcom_dice
from graphveil.hiding.disperse import method as disperse

METHODS: dict[str, Callable[..., Edits]] = {
    "dice": dice.dice,
    "fcom_dice": fcom_dice.fcom_dice,
    "disperse": disperse.disperse,
    "disperse_wide": disperse.disperse_wide,
    "safeness": deception.safeness_deception,
    "modularity": deception.modularity_deception,
    "fcom_edges": controls.fcom_edges,
    "fcom_features": controls.fcom_features,
    "renumbered": controls.renumbered,
}
