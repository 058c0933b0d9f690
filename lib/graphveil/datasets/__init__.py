"""The graphs of the study: LFR benchmarks, their features, and real networks."""
