"""The torch half of a study: a snapshot goes in, and a result comes out."""
