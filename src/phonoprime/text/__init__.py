"""Languages, normalisation, text sources and grapheme-to-phoneme conversion."""
