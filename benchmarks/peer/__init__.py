"""MAGNET in plain PyTorch: the check on magnet's results and the yardstick for its speed."""
