"""Small parts that every layer uses: errors, limits, names, times, triples and the ontology."""
