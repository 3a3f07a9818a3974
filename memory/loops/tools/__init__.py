"""The tools that both engines drive. Each is a Struct of its arguments, and its docstring is what a model is told."""
