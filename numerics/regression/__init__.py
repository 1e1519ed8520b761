"""Gaussian process regression with the limit kernels, and the training of finite networks to compare it with."""
