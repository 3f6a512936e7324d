"""Choose the texts to label, each with a known chance, and write them for a labelling tool."""
