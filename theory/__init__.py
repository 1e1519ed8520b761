"""Exact results: activations, Hermite expansions, duals, models and bounds."""
