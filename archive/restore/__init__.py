"""How sessions and memory leave the archive: restore and export."""
