"""The passages of the user's manuals that are nearest to a symptom."""

import re
from pathlib import Path

from reefsynth.files import read_text
from reefsynth_library.errors import ReefsynthError

SUFFIXES, LONGEST = (".md", ".txt", ".rst"), 400


class Manuals:
    def __init__(self, folder: Path | None) -> None:
        self.passages: dict[str, str] = {}  # by file and line
        for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES) if folder else ():
            text = read_text(path)
            # A heading belongs to the paragraph under it.
            for match in re.finditer(r"(?m)(?:^#.*\n\s*)*(?:^[ \t]*\S.*\n?)+", text):
                source = f"{path.relative_to(folder or '')}:{text.count(chr(10), 0, match.start()) + 1}"
                self.passages[source] = " ".join(match[0].replace("#", "").split())[:LONGEST]
        if folder and not self.passages:
            raise ReefsynthError(f"{folder}: no manuals there; give a folder of {', '.join(SUFFIXES)} files")

    def nearest(self, words: str, most: int = 3) -> dict[str, str]:
        if not self.passages:
            return {}
        from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

        # Runs of letters, so that "fogged" finds "fogging".
        rows = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 5)).fit_transform([words, *self.passages.values()])
        likeness, sources = (rows[1:] @ rows[0].T).toarray().ravel(), list(self.passages)
        return {sources[i]: self.passages[sources[i]] for i in likeness.argsort()[::-1][:most] if likeness[i] > 0.05}
