"""Claims, the evidence for each, the runner and the Hypothesis strategies."""
