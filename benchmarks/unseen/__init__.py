"""Measures an embedding on public code that it was not trained on."""
