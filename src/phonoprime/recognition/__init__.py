"""The `Recognizer`, and what it returns."""
