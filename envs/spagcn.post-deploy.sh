#!/usr/bin/env bash
# Without its dependencies, because the k-means start does not need louvain.
pip install --no-deps SpaGCN==1.2.7
