"""The product against what a competent user would write with transformers."""
