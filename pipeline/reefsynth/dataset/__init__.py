"""The dataset on disk: schema, writer and loader."""
