"""What the Neo4j and FalkorDB backends share.

Each record is kept twice. A side node holds all of it and answers every read. Its projection, in Graphiti's layout,
is written in the same commit, for Graphiti and for people's own Cypher.
"""
