"""What the full form says: the results to be shortened, their sums, and the alerts and skip logic around them."""
