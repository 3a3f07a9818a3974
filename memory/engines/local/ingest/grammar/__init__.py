"""Reads the statements of one sentence.

`sentence` prepares the tokens, and `hedges` marks what is not asserted. `clauses` finds each subject, `predicates`
reads what is said of it, and `statement_builder` records the result. The other modules serve these.
"""
