"""Check Bayesian maths against NUTS."""
