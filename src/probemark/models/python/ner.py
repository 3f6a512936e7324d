"""A Python function as the NER model."""

from collections.abc import Mapping, Sequence

from probemark.errors import InputError
from probemark.models.base import Entities, Failure, NerModel
from probemark.models.prompted.ner import PromptedNer
from probemark.models.python.adapter import PythonModel
from probemark.models.python.entities import read_entities
from probemark.models.registry import back_end_of_object
from probemark.models.reply import Reply


class PythonNer(PythonModel[Entities], NerModel):
    """The function takes a list of texts and returns a list of `(start, end, label)` for each.

    What the code holds is seen only once it runs. A library's own pipeline then goes to its back end, and a
    function that returns strings is a text generator, which is prompted for entities.
    """

    _method = "predict"
    _delegate: NerModel | None = None
    _gave_entities = False

    def settings(self) -> Mapping[str, object]:
        options = self._options
        given = {
            "entity_types": list(options.entity_types),
            "system_prompt": options.system_prompt,
        }
        return {name: value for name, value in given.items() if value}

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> Sequence[Entities | Failure]:
        if self._delegate:
            return self._delegate.predict(texts, repeats)
        answers = self._call(texts)
        if answers and not self._gave_entities and all(isinstance(a, str | Reply) for a in answers):
            return self._hand_to(PromptedNer(self._function, self._options)).predict(texts, repeats)
        if self._options.system_prompt:
            raise InputError(f"{self.name} returns entities, so it takes no system prompt. Leave it out")
        self._gave_entities = True
        return [read_entities(text, answer) for text, answer in zip(texts, answers, strict=True)]

    def _adopt(self, model: object) -> None:
        if only_generates(model):
            self._hand_to(PromptedNer(model, self._options))
        elif back_end := back_end_of_object(model):
            self._hand_to(back_end.find("loaded_ner")(model, self._options))
        else:
            super()._adopt(model)

    def _hand_to(self, model: NerModel) -> NerModel:
        model.load()
        self._delegate = model
        return model


def only_generates(model: object) -> bool:
    return hasattr(model, "generate") and not hasattr(model, "predict")
