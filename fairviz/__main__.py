"""`python -m fairviz` is the `fairviz` command."""

from fairviz.cli import main

if __name__ == "__main__":
    main()
