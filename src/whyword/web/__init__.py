"""`whyword serve`: a page and JSON routes in front of one loaded model."""
