"""What happens to a GraphQL request, whichever transport brought it."""
