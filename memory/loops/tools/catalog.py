"""The lists of tools that read and that write."""

from memory.loops.run import Tool
from memory.loops.tools.querying import Query
from memory.loops.tools.searching import FindSimilarNodes, GetNodeByProperty, Search
from memory.loops.tools.walking import GetConnectedNodes, GetEdges, Traverse
from memory.loops.tools.writing import BatchCreateEdges, BatchCreateNodes, CreateEdge, CreateNode, EndEdge, UpdateNode

READS: tuple[type[Tool], ...] = (
    Search,
    FindSimilarNodes,
    GetNodeByProperty,
    GetConnectedNodes,
    GetEdges,
    Traverse,
    Query,
)
# In the order in which those of one turn are run: an ending needs its replacement, and a fact its entities' labels.
WRITES: tuple[type[Tool], ...] = (BatchCreateNodes, CreateNode, UpdateNode, BatchCreateEdges, CreateEdge, EndEdge)
