"""The rows of `scripts/bench`. Each runs in an empty folder, with the binaries on PATH."""
