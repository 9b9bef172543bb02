#!/usr/bin/env python3
"""The recipe: `python run.py ARGS` is `stemnet run ARGS`."""

import sys

from stemnet.cli.main import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
