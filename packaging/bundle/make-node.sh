#!/usr/bin/env bash
# Usage: packaging/bundle/make-node.sh ROOT
# Makes ROOT a Debian system with what the bundle asks of a GPU node, and nothing else: gcc 13,
# nvcc, CMake, Python and PyTorch. It needs root, debootstrap, a network and 7 GB.
set -euo pipefail

node=${1:?usage: packaging/bundle/make-node.sh ROOT}
if [[ ! -x $node/usr/bin/g++-13 ]]; then
  debootstrap --variant=minbase --include=g++-13,cmake,python3-venv trixie "$node"
fi
ln -sf gcc-13 "$node/usr/bin/cc"
ln -sf g++-13 "$node/usr/bin/c++"

# pip reaches its index as it does outside.
cp /etc/hosts /etc/resolv.conf "$node/etc"
cp /etc/ssl/certs/ca-certificates.crt "$node/etc/ssl/certs"
chroot "$node" /usr/bin/python3 -m venv /opt/torch
pip_install() { chroot "$node" /opt/torch/bin/pip install --no-cache-dir --no-compile "$@"; }

pip_install torch==2.11.0
pip_install --target /opt/nvcc 'cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]==13.0.*'
ln -sfn /opt/nvcc/nvidia/cu13 "$node/usr/local/cuda"
# What the optional stages import. Python finds these only when a rehearsal asks for them.
pip_install --target /opt/extras pytest numpy safetensors h5py xxhash torch_geometric
touch "$node/.ready"
