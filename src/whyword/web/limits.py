"""What one request may ask of the server, and the error that refuses a request."""

from http import HTTPStatus

MOST_BYTES = 1_000_000  # in a request's body
MOST_BYTES_TO_SAVE = 16_000_000  # of the records that the page sends back to be drawn
MOST_CHARACTERS = 50_000  # in each text
MOST_PASSES = 5000  # forward and backward, for one explanation
MOST_LISTED = 50  # pairs of units, or flips
MOST_CALLS = 2000  # in one search for flips
MOST_ROWS = 200  # in one reply
MOST_WAITING = 64  # requests
MOST_SECONDS = 120  # of work on one request


class RefusalError(Exception):
    """Ends a request with this status. The message gives the cause, and then the remedy."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status
