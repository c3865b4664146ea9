"""Practice images and simulated experts. Nothing below this layer can import their secrets."""
