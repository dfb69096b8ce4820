"""Reading the files of a real site: its bathymetry, and a logged track."""
