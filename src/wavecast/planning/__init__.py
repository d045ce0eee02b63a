"""From a time to a decision: machines, their cost and energy, and the search for just enough of them."""
