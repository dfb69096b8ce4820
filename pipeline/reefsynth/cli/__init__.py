"""The only terminal code."""
