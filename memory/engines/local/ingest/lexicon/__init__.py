"""The English that the parser knows, as data."""
