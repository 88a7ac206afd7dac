"""Messages and progress bars, which share standard error. Results go to standard output."""

import logging

from rich.console import Console

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _AboveTheBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        console.print(level + record.getMessage())


def show_messages() -> None:
    logger = logging.getLogger("faith")
    logger.handlers = [_AboveTheBars()]
    logger.setLevel(logging.INFO)
    # Hydra logs an import that fails, besides raising the error we explain.
    logging.getLogger("hydra").addHandler(logging.NullHandler())
