"""Runs magnet and the PyTorch peer in turn on the same pairs, model and cores."""
