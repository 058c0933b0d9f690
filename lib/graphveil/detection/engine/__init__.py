"""Batched training of the GNN detectors, and its kernels."""
