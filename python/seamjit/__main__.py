"""The command line: `python -m seamjit`."""

import argparse
from pathlib import Path

from seamjit import _core


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m seamjit", description="Locate seamjit's files."
    )
    parser.add_argument(
        "--cmake-dir",
        action="store_true",
        required=True,
        help="print the folder of the CMake package, to pass as -Dseamjit_DIR",
    )
    parser.parse_args()
    print(Path(_core.__file__).absolute().with_name("cmake"))


if __name__ == "__main__":
    main()
