"""The study's SQLite file, its journal and its backups.

Each table has a class that writes to disk first, and changes its copy in memory only once that has worked.
"""
