"""Speech recognisers from a few hours of transcribed speech and plenty of plain text."""
