"""Ways to conceal a group. A line in ``METHODS`` offers one to sweeps, audits and parameter files."""

from graphveil.hiding import controls, deception, dice, fcom_dice, redraw
from graphveil.hiding.disperse import method as disperse
from graphveil.hiding.method import Method
from graphveil.records import Need, Registry

_FCOM_NEEDS: tuple[Need, ...] = ("features", "communities")

METHODS = Registry(
    Method,
    {
        "dice": Method(dice.dice, "DICE"),
        "fcom_dice": Method(fcom_dice.fcom_dice, "FCom-DICE", _FCOM_NEEDS),
        "disperse": Method(disperse.disperse, "Disperse"),
        "disperse_wide": Method(disperse.disperse_wide, "Disperse, wide"),
        "redraw": Method(redraw.redraw, "Redraw", budgeted=False),
        "omit": Method(redraw.omit, "Omit", budgeted=False),
        "safeness": Method(deception.safeness_deception, "Safeness"),
        "modularity": Method(deception.modularity_deception, "Modularity"),
        "fcom_edges": Method(controls.fcom_edges, "FCom-DICE, edges only", _FCOM_NEEDS),
        "fcom_features": Method(controls.fcom_features, "FCom-DICE, features only", _FCOM_NEEDS),
        "renumbered": Method(controls.renumbered, "Renumbered, no edits", budgeted=False),
    },
)
