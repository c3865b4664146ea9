"""Which question is asked next, and when a break is advised."""
