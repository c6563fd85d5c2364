"""From the user's data to a frozen problem, learning whatever was left out."""
