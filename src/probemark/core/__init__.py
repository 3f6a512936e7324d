"""From a plan to a saved run: the tasks, and the one loop that runs them."""
