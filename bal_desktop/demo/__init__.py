"""Synthetic lesions, and a practice study made of them."""
