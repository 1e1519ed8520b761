"""Finite networks: one drawn network with its gradients, and ensembles of them."""
