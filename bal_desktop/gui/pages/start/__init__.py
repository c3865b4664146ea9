"""The pages before a study is open."""
