"""`transformer`, a fine-tuned encoder, and `transformer+fingerprint`, its stack with the default method."""

from mtbench.methods import make_method
from mtbench.methods.base import Method
from mtcorpus.common.errors import require_extra
from mtcorpus.text.languages import get_base_language

ENGLISH_MODEL = "FacebookAI/roberta-base"
MULTILINGUAL_MODEL = "FacebookAI/xlm-roberta-base"


def make(name: str, lang: str) -> Method:
    require_extra("neural", f"The method '{name}'", "torch", "transformers")
    from mtbench.methods.transformer.classifier import Transformer
    from mtbench.methods.transformer.stack import Stack

    transformer = Transformer(ENGLISH_MODEL if get_base_language(lang) == "en" else MULTILINGUAL_MODEL)
    return transformer if name == "transformer" else Stack(transformer, make_method("fingerprint", lang))
