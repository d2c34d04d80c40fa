"""The checks of an audit, other than the search for shortcuts."""
