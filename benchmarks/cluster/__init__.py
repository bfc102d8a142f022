"""Jobs at scale on one machine: a private Slurm, nodes in namespaces, and many ranks."""
