"""Recording order books: what is followed, the connections, and the loop that keeps them."""
