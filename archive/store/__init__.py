"""How sessions are kept: encryption, snapshots, the archive folder, keys and the manifest."""
