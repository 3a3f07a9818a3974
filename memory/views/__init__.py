"""In-process indexes of a group, which catch up from the change feed. Large ones are saved to files and mapped."""

from memory.views.cache import Views
from memory.views.feed import MOST_COMMITS_BEHIND, Touched
from memory.views.view import SavedView

__all__ = ["MOST_COMMITS_BEHIND", "SavedView", "Touched", "Views"]
