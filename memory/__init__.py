"""What the product knows how to do, whichever store keeps the records and whichever API asks."""
