"""The latent flow: an auto-encoder, a gate, and a flow between the groups' codes."""
