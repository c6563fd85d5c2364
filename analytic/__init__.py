"""The closed forms of PRML, in NumPy and SciPy. Nothing here knows of PyMC."""
