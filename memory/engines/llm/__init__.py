"""The `claude` engine: a model drives the tools, through the Anthropic SDK."""
