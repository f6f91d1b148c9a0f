"""The Python API. Its public names are those that `distbli` itself exports."""
