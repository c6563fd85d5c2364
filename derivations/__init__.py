"""From LaTeX to typed expression trees to values."""
