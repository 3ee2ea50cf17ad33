"""Networks, their inputs, and how they are fitted."""
