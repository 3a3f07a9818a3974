"""The tools that engines call. Each is a Struct of its arguments, and its docstring is what a model is told."""
