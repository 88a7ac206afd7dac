"""Controllers as files that run without this package."""
