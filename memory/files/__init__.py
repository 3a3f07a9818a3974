"""Imports files into a group, and exports a group to a file.

An import parses files into rows (`sources`, `reading`), checks the rows (`validation`, `dry_run`), and commits them
(`importing`, `batches`). A full export is written by `exporting`, and is read back by `restoring` and not as rows.
"""
