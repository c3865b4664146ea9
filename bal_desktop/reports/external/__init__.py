"""Measuring a model on a folder from outside its study, whose true classes are known."""
