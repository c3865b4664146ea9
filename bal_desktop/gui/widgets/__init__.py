"""The parts that pages are made of. None of them changes a study."""
