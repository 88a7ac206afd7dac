"""The unmodified Safety-Gymnasium, which runs in a Python of its own."""
