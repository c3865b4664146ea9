"""The study's SQLite file. Each class writes to disk first and changes its copy in memory only once that has worked."""
