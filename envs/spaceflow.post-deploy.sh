#!/usr/bin/env bash
# Without its dependencies, because it lists torch-sparse and torch-scatter, which it never imports.
pip install --no-deps SpaceFlow==1.0.4
