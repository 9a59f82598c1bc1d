"""`python -m mapapsp_core` is the `mapapsp` command."""

from mapapsp_core.cli.main import main

if __name__ == "__main__":
    main()
