"""Features and models: labelled images go in, and samples of the posterior come out."""
