"""The encrypted index: everything that is derived from snapshots. It can be deleted at any time."""

from archive.recall.index.files import delete_index
from archive.recall.index.upkeep import Index, remove_from_index, update_index

__all__ = ["Index", "delete_index", "remove_from_index", "update_index"]
