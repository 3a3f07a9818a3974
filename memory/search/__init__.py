"""Hybrid search: ranks records by keywords and embeddings in this process, so every store gives the same results.

Start at `searching.Search`. For each group it has a `ranking.Ranker` score the rows of an `index.SearchIndex`
(`relevance`), filter them, and read the best records from the store (`top_k`). Episodes are also scored as turns of
a `conversation`, and reached through links (`hops`).
"""
