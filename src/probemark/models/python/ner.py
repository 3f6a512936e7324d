"""A Python function as the NER model or the redactor."""

from collections.abc import Mapping, Sequence

from probemark.errors import InputError
from probemark.models.base import Entities, Failure, NerModel
from probemark.models.entities import EntityReader, redacted_text
from probemark.models.options import ModelOptions
from probemark.models.prompted.ner import PromptedNer
from probemark.models.python.adapter import PythonModel
from probemark.models.python.targets import Target
from probemark.models.registry import back_end_of_object
from probemark.models.reply import Reply


class PythonNer(PythonModel[Entities], NerModel):
    """The function takes a list of texts and returns a list of `(start, end, label)` for each.

    What the code holds is seen only once it runs. A library's own pipeline then goes to its back end, and a
    function that returns strings is a redactor, or else a text generator, which is prompted for entities.
    """

    cache_name = "PythonNer"
    _method = "predict"
    _delegate: NerModel | None = None
    _gave_entities = False

    def __init__(self, target: Target, options: ModelOptions) -> None:
        super().__init__(target, options)
        self._reader = EntityReader(self.name, options)
        self._single = None if options.masked else False

    def settings(self) -> Mapping[str, object]:
        options = self._options
        given = {"entity_types": list(options.entity_types), "system_prompt": options.system_prompt}
        return self._reader.settings | {name: value for name, value in given.items() if value}

    def predict(self, texts: Sequence[str], repeats: Sequence[int]) -> Sequence[Entities | Failure]:
        if self._delegate:
            return self._delegate.predict(texts, repeats)
        answers = self._call(texts)
        generates = not self._gave_entities and all(isinstance(each, str | Reply) for each in answers)
        if generates and not self._options.masked:
            return self._hand_to(PromptedNer(self._function, self._options)).predict(texts, repeats)
        if self._options.system_prompt:
            raise InputError(f"{self.name} returns entities, so it takes no system prompt. Leave it out")
        self._gave_entities = True
        return self._reader.read(texts, [self._reader.fields.returned(answer) for answer in answers])

    def _is_one_answer(self, returned: object) -> bool:
        return redacted_text(returned) is not None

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
