"""How any change is drafted and committed, whatever it changes."""
