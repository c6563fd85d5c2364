"""Learning α and β by maximising the evidence."""
