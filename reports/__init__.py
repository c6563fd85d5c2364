"""A result as terminal text, HTML, PDF and figures. No statistic is computed here."""
