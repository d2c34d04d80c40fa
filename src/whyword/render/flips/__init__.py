"""Pictures of flips."""
