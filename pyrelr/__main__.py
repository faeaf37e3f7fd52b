"""`python -m pyrelr` is the `pyrelr` command."""

from pyrelr.cli.main import main

if __name__ == "__main__":
    main()
