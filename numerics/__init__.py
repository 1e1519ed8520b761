"""Numbers: high precision, compiled kernels, simulation and regression."""
