"""From a user's network to a release that does not point at their groups, and a private account of it.

``conceal`` runs these steps:

1. ``redrawing`` or ``budget`` makes a draft of the ``tables``, with the ``columns`` that may stay, and with new
   ``node_rows`` and ``edge_rows``. An ``update`` keeps what an earlier release published.
2. The draft is written, with any ``new_ids``, read back and audited. ``search`` repeats that until an exposure is met.
3. ``findings``, ``verdict`` and ``losses`` say what came of it, for the ``report``. The ``log`` can undo it.
"""
