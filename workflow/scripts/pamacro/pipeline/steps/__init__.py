"""The workflow's jobs: each reads its inputs, calls the package and writes its outputs."""
