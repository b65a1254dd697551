"""Beam search over a language model, and decoding of whole batches."""
