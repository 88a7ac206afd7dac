"""Messages go to standard error, and results to standard output."""

import logging


class _AboveTheBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from faith.runs.progress import console  # slow to import, and most commands say nothing

        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        console.print(level + record.getMessage())


def show_messages() -> None:
    logger = logging.getLogger("faith")
    logger.handlers = [_AboveTheBars()]
    logger.setLevel(logging.INFO)
    # Hydra logs an import that fails, besides raising the error we explain.
    logging.getLogger("hydra").addHandler(logging.NullHandler())
