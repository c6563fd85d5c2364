"""The numbers behind each model's figures."""
