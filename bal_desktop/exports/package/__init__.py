"""The package: one folder for a paper or a repository, which names nobody."""
