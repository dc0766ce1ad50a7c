"""Write the recorded translations of `eltec-es-en`, with the Apertium engines of `eltec-es-en-live`.

Run it after a change to sentence splitting, and increment the recipe's version.
"""

import gzip

import mtcorpus


def main():
    recipe, live_recipe = mtcorpus.load_recipe("eltec-es-en"), mtcorpus.load_recipe("eltec-es-en-live")
    works = recipe.sources[0].works(recipe.source_lang)
    sentences = [sentence for work in works for sentence in work.sentences]
    mtcorpus.translate_texts(live_recipe.engines, sentences, recipe.pair, mtcorpus.RunOptions())
    for label, engine in live_recipe.engines.items():
        translations = mtcorpus.read_stored_translations(engine, sentences, recipe.pair)
        text = "".join(f"{translation.text}\n" for translation in translations)
        recipe.engines[label].path.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
