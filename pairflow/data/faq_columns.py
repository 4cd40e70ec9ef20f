"""Which columns of an FAQ hold its wordings, and which names its entries."""

from pairflow.data import column_names as usual
from pairflow.data.cell_kinds import Kind, is_category, is_sentence
from pairflow.data.column_names import columns_named
from pairflow.data.columns import ColumnFinder, Columns
from pairflow.data.labels import usual_label


class FaqColumnFinder(ColumnFinder):
    """The first of `texts` holds the standard question, and the others further wordings."""

    def find(self) -> Columns:
        assert self.reading.faq
        id_column = self._given(self.reading.settings.id_column, "id_column")
        wanted = self.reading.faq.entry_column
        entry = None if wanted == "none" else self._given(wanted, "entry_column")
        texts = self._wordings(id_column, entry)
        others = [at for at in range(len(self.cells)) if at not in (*texts, id_column)]
        answers = [at for at in columns_named(self.names, usual.ANSWER) if at in others]
        if answers[1:] and texts[0] < answers[0] < max(texts) < answers[-1]:
            raise self._unclear_texts("a row has several questions, each with its own answer")
        label = self._label_of_pairs(others) if len(texts) == 2 else None
        if wanted is None and not self._is(texts[0], usual.STANDARD):
            entry = self._find_intent([at for at in others if at != label], texts, answers)
        if id_column is None:
            free = [at for at in others if at not in (label, entry)]
            own = (at for at in free if self._is(at, usual.ENTRY_ID))
            id_column = next(own, None) if (found := self._find_id(free)) is None else found
        return Columns(texts, id_column, label, entry, tuple(answers))

    def _is(self, column: int, names: list) -> bool:
        return bool(columns_named(self.names[column : column + 1], names))

    def _all_named(self, names: list) -> list[int]:
        """Leaves out such columns as a count of similar questions."""
        kinds = enumerate(self._kinds)
        return [at for at, kind in kinds if kind in (Kind.TEXT, Kind.BLANK) and self._is(at, names)]

    def _wordings(self, *taken: int | None) -> list[int]:
        assert self.reading.faq
        main = self._given(self.reading.column, "text_columns")
        more = self._all_named([usual.SIMILAR])
        if main is None:
            named = columns_named(self.names, [*usual.STANDARD, *usual.FAQ_QUESTION])
            if len(named) > 1 and len({usual.name_key(self.names[at]) for at in named}) > 1:
                raise self._unclear_texts("too many columns are named as the question")
            if named and self._is(named[0], usual.STANDARD):
                more += self._all_named([usual.ASKED, usual.UTTERANCE])
            texts = [*named, *more] if named else [*self._all_named(usual.NUMBERED), *more]
            texts = texts if named else self._before_similar(sorted(set(texts)), taken)
        else:
            texts = [main, *more * (main not in more)]
        if (wanted := self.reading.faq.wording_columns) is not None:
            given = [self._given(name, "wording_columns") for name in wanted]
            texts = [texts[0], *(at for at in given if at is not None)]
        else:
            for at, name in enumerate(self.names):  # one heading over several columns
                if not name and at - 1 in more and at - 1 in texts and self._kinds[at] is Kind.TEXT:
                    texts, more = [*texts, at], [*more, at]
        return list(dict.fromkeys(texts))

    def _before_similar(self, named: list[int], taken: tuple[int | None, ...]) -> list[int]:
        """The wordings of a table in which no name says which column has the question."""
        known = [*usual.ID, *usual.ANSWER, *usual.INTENT, *usual.TOPIC, *usual.ERROR]
        free = [at for at in range(len(self.cells)) if at not in taken and not self._is(at, known)]
        if named:  # such as 知识标题, 相似问法
            before = [at for at in free if at < named[0] and self._holds_questions(at)]
            return [*before[-1:], *named] if not self._is(named[0], usual.NUMBERED) else named
        texts = [at for at in free if self._kinds[at] is Kind.TEXT]
        if len(texts) > 1:
            texts = [at for at in texts if not is_category(self.cells[at])] or texts
        if len(texts) > 1 and not self.names and self._holds_ids(texts[0]):
            texts.pop(0)
        if len(texts) == 2 and self._label_of_pairs(list(range(len(self.cells)))) is not None:
            return texts
        if len(texts) > 1:
            raise self._unclear_texts(
                f"{len(texts)} columns could hold the questions, and no name tells a wording from "
                f"an answer (give more wordings with {self.reading.option('wording_columns')})"
            )
        return texts or self._guess_texts(*taken)

    def _holds_questions(self, column: int) -> bool:
        cells = [cell for cell in self.cells[column] if cell]
        return self._kinds[column] is Kind.TEXT and 2 * sum(map(is_sentence, cells)) > len(cells)

    def _label_of_pairs(self, among: list[int]) -> int | None:
        named = columns_named(self.names, usual.LABEL[:2]) if self.names else among[-1:]
        return next((at for at in named if at in among and self._kinds[at] is Kind.LABEL), None)

    def _find_intent(self, others: list[int], texts: list[int], answers: list[int]) -> int | None:
        """A category may as well be the topic of many entries, so more has to speak for it."""
        if named := [at for at in columns_named(self.names, usual.INTENT) if at in others]:
            return named[0]
        repeating = [
            at
            for at in others
            if len(values := set(self.cells[at])) < len(self.cells[at])
            and any(usual_label(value) is None for value in values - {""})  # not a mere flag
        ]
        if not self.names:
            return repeating[0] if len(self.cells) == 2 and repeating else None
        unknown = [at for at in others if self._holds_questions(at) and at not in repeating]
        if answers or unknown or (len(texts) > 1 and len(self.cells) > len(texts) + 1):
            return None
        is_said = self._is(texts[0], [usual.UTTERANCE, usual.SIMILAR])
        for at in repeating:
            is_coded = all(cell.isascii() and " " not in cell for cell in self.cells[at])
            is_coded = is_coded and any("_" in cell for cell in self.cells[at])
            if self._is(at, usual.TOPIC) and (is_said or is_coded or self._is(at, usual.TOPIC[:1])):
                return at
        return None
