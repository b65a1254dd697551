"""Encoders, connectors, language models and the model folder."""
