"""Reports in every format. They render what a saved run says of itself, and know no test."""
