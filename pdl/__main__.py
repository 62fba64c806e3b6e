"""The entry point of the `pdl` command, and of `python -m pdl`."""

import gc


def main() -> None:
    gc.disable()  # what the imports allocate stays to the end
    from pdl.cli import run

    run()


if __name__ == "__main__":
    main()
