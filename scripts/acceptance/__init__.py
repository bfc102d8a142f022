"""The stages of scripts/gpu-acceptance. They need only the standard library of Python 3.10."""
