"""One file for each format that `import` and `replay` read."""
