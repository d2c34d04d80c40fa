"""How much of an audit its page holds.

Outside the examples, every list and every string has a fixed limit. The examples and the table to relabel
share the bytes that remain.
"""

BYTES = 9_500_000

FINDINGS = 50
CLASSES = 1000
TABLE_ROWS, SHORT_TABLE_ROWS = 200, 12  # a notebook has only the short tables
MATRIX_LABELS, OPEN_MATRIX_LABELS = 100, 8  # a matrix with more than the second starts folded
SHORTCUTS, STRONG_PHRASES, EDITS = 20, 10, 20
PROOF_ROWS, EDITED_ROWS = 3, 5
INSTRUCTIONS, CHANGED_ROWS = 40, 20  # the instructions with evidence, and the rows of each
TEACHERS, TRAINING_SUSPECTS = 5, 20
PROMPT_CHARACTERS = 50_000

CHARACTERS = 4000  # of each text of an example
COLUMNS = 12  # of an example's other cells
