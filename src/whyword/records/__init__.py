"""Every type that whyword stores, and the reading and writing of their files. Nothing here imports torch."""
