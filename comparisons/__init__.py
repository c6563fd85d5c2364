"""Claims set against witnesses, and the diagnosis of mistakes."""
