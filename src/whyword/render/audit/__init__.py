"""Draws an audit for a terminal, a page, a notebook and a spreadsheet."""
