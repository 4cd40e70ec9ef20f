"""The page's words, in one file for each language."""

from importlib.resources import files

from markupsafe import Markup
from ruamel.yaml import YAML


def read_texts(language: str) -> dict[str, str | dict[str, str]]:
    """A text that depends on the task maps the task's name, or `other`, to its wording.

    The task faq has the texts of match, where it has none of its own.
    """
    return YAML(typ="safe").load((files("pairflow.report") / f"texts.{language}.yaml").read_bytes())


class Texts:
    """Texts may hold markup. The values that are put into them never do."""

    def __init__(self, language: str, task: str) -> None:
        self.language = language
        kinds = [task, *["match"] * (task == "faq"), "other"]
        self._texts = {
            key: text if isinstance(text, str) else next(filter(None, map(text.get, kinds)), "")
            for key, text in read_texts(language).items()
        }

    def __call__(self, key: str, /, **values: object) -> Markup:
        return Markup(self._texts[key]).format(**values)

    def __contains__(self, key: str) -> bool:
        return key in self._texts
