"""The engines on which a language model drives the tools. Only a provider's adapter knows that provider."""
