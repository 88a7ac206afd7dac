"""The `faith` command."""

from faith.cli.arguments import main

__all__ = ["main"]
