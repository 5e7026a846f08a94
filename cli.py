"""Run the lpsolve command from a checkout."""

from lpsolve.commands import main

if __name__ == "__main__":
    main()
