"""From explanations to metric rows, intervals and a verdict."""
