"""What the symbols mean, one module for each kind of model."""
