"""What stands in for the Label page around a sitting: its target, a break, its summary and the misses."""
