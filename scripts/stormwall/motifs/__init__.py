"""Recurrent tissue motifs from a graph-attention variational autoencoder."""
