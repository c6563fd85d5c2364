"""What is asked: frozen model inputs, bases, kernels, tables and probe problems."""
