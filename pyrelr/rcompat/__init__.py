"""R's names and conventions, as thin wrappers over the core."""
