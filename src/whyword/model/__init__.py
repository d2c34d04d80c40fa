"""Loading, checking and running a classifier. Methods reach it through `probe` alone."""
