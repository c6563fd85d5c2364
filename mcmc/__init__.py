"""The generative models in PyMC, NUTS, and the cache. Nothing here knows a closed form."""
