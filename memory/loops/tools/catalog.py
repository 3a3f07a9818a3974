"""The tools that answer questions."""

from memory.loops.run import Tool
from memory.loops.tools.changes import GetChanges
from memory.loops.tools.episodes import ListEpisodes, ReadEpisode
from memory.loops.tools.querying import Query
from memory.loops.tools.searching import FindSimilarNodes, GetNodeByProperty, Search
from memory.loops.tools.walking import GetConnectedNodes, GetEdges, Traverse

READS: tuple[type[Tool], ...] = (
    Search,
    FindSimilarNodes,
    GetNodeByProperty,
    GetConnectedNodes,
    GetEdges,
    Traverse,
    Query,
    GetChanges,
    ListEpisodes,
    ReadEpisode,
)
