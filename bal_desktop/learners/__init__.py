"""Features and models: labels in, samples out.

Axes: N images, D features, C classes, K posterior samples, F fits that are solved side by side.
"""
