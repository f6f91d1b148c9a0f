"""What a run keeps under `out`: schemas, keys, atomic writes and reading it back."""
