"""Simulated experts at work in real studies. Nothing below this layer can import what they keep secret."""
