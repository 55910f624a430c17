"""Every call that differs between operating systems: durable writes, locks, processes, folders and the log."""
