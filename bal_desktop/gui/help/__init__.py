"""What the Help menu offers: the tour, the list of keys and the manual."""
