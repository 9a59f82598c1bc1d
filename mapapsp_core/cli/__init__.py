"""The `mapapsp` command, and the runner that executes notebooks and renders the book."""
