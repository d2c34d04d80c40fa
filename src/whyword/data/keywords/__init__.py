"""Keywords as ground truth: finding them, reading them and matching them by stem."""
