"""Translation engines and the registry of engine types."""

from mtcorpus.common.registry import Registry

ENGINES = Registry(
    "engine type",
    "mtcorpus.engines",
    {
        "ctranslate2": "mtcorpus.engines.offline.engine:CTranslate2",
        "recorded": "mtcorpus.engines.recorded:Recorded",
        "chain": "mtcorpus.engines.chain:Chain",
        "apertium": "mtcorpus.engines.apertium:Apertium",
        "command": "mtcorpus.engines.command:Command",
        "google": "mtcorpus.engines.services.google:Google",
        "google-llm": "mtcorpus.engines.services.google_llm:GoogleLlm",
        "microsoft": "mtcorpus.engines.services.microsoft:Microsoft",
        "deepl": "mtcorpus.engines.services.deepl:DeepL",
        "systran": "mtcorpus.engines.services.systran:Systran",
        "amazon": "mtcorpus.engines.services.amazon:Amazon",
        "papago": "mtcorpus.engines.services.papago:Papago",
        "yandex": "mtcorpus.engines.services.yandex:Yandex",
        "libretranslate": "mtcorpus.engines.services.libretranslate:LibreTranslate",
        "openai": "mtcorpus.engines.services.openai:OpenAI",
        "anthropic": "mtcorpus.engines.services.anthropic:Anthropic",
        "gemini": "mtcorpus.engines.services.gemini:Gemini",
    },
)
