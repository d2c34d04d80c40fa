"""Draws records for terminals, pages and figures. Each record type has its own folder."""

SIGNATURE = "Drawn by whyword"  # in a picture's metadata, so that whyword can recognise its own files
