"""Where MLIR puts spaces between the pieces of an assembly format."""


class Spacing:
    """Takes the pieces in order."""

    def __init__(self) -> None:
        self.wants_space = True
        self.after_punctuation = False

    def literal(self, text: str) -> str:
        """A keyword, punctuation or spacing, with the space that it needs before it."""
        if not text.strip():
            self.wants_space, self.after_punctuation = False, text != " "
            return text
        glued = ">)}]," if self.after_punctuation else "<>(){}[],"
        is_spaced = self.wants_space and not (len(text) == 1 and text in glued)
        self.wants_space = not (len(text) == 1 and text in "<({[")
        self.after_punctuation = not (text[0].isalpha() or text[0] == "_")
        return f" {text}" if is_spaced else text

    def before_phrase(self) -> str:
        """The space before a piece that is not a literal."""
        is_spaced = self.wants_space or not self.after_punctuation
        self.wants_space, self.after_punctuation = True, False
        return " " if is_spaced else ""
