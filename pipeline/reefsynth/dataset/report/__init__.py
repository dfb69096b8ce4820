"""One offline HTML page about a dataset."""
