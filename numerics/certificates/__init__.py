"""Whether a Gram matrix is strictly positive definite, with a proof either way."""
