"""Short digests by which a record can tell whether it covered a text, without holding that text."""

import hashlib
from collections.abc import Sequence


def text_digest(texts: Sequence[str]) -> str:
    """Returns the digest of a row's texts. Letter case and white space make no difference to it."""
    plain = "\n".join("".join(text.casefold().split()) for text in texts if text)
    return hashlib.sha256(plain.encode(errors="surrogatepass")).hexdigest()[:12]
