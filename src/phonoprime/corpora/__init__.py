"""Speech corpora in the layouts that people have, read into one kind of record."""
