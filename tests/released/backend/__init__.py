"""The SQLite backend of release 0.1.0, as a plug-in that was written against it. Only its imports differ."""
