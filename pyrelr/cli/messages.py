"""Messages to standard error."""

import sys


class Messages:
    """Says each thing once, though it may arrive as a warning and again as a result's note."""

    def __init__(self) -> None:
        self.said: set[str] = set()

    def say(self, kind: str, message: str) -> None:
        """Print `message` unless it has been printed."""
        if message not in self.said:
            self.said.add(message)
            print(f"{kind}: {message}", file=sys.stderr)

    def wrote(self, path: object) -> None:
        """Name a file that is now complete."""
        print(f"Wrote {path}", file=sys.stderr)
