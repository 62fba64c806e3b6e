"""`python -m pdl`."""

from pdl.cli import run

if __name__ == "__main__":
    run()
