"""An open study in memory: settings, pool, history and labels. Free of Qt and torch."""
