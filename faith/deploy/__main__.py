"""`python -m faith.deploy FILE.onnx`: check that an export is intact and runs on this computer."""

import argparse
import sys
import timeit

import numpy as np

from faith.deploy.controller import Controller
from faith.errors import FaithError


def main() -> None:
    parser = argparse.ArgumentParser("python -m faith.deploy", description=__doc__)
    parser.add_argument("file", metavar="FILE.onnx")
    path = parser.parse_args().file
    try:
        controller = Controller(path)
    except (FaithError, OSError) as error:
        sys.exit(str(error))
    observation = np.zeros(sum(controller.layout.values()))
    seconds = timeit.repeat(lambda: controller.infer(observation), number=1, repeat=1000)
    p99 = 1e3 * np.percentile(seconds, 99)
    print(f"{path} runs. Inference takes {p99:.2f} ms at the 99th percentile.")


if __name__ == "__main__":
    main()
