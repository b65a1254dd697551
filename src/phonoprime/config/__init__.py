"""Typed settings, and how presets, TOML files and overrides combine into them."""
