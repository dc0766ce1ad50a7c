"""Source plugins, which supply the texts to translate."""

from mtcorpus.common.registry import Registry

SOURCES = Registry(
    "source type",
    "mtcorpus.sources",
    {
        "aozora": "mtcorpus.sources.aozora.source:Aozora",
        "folder": "mtcorpus.sources.folder:Folder",
        "table": "mtcorpus.sources.table:Table",
        "lines": "mtcorpus.sources.lines:Lines",
        "wmt": "mtcorpus.sources.wmt:Wmt",
        "huggingface": "mtcorpus.sources.huggingface:HuggingFace",
    },
)
