"""The changes that can be made to facts, entities and episodes. Each function fills a `Draft`."""
