"""Tiny real models of each family, trained until their output depends on the language tokens or prompt."""

import io
import json

import sentencepiece
import tokenizers
import torch
import transformers

# The translation differs per language pair, so a wrong language token gives a wrong output.
TRANSLATIONS = {("de", "en"): "poison", ("de", "fr"): "venin", ("en", "fr"): "cadeau"}
SOURCE_TEXT = "gift"
# Each family translates Japanese into its own phrase, so that attribution has a known answer.
ENGLISH_BY_FAMILY = {"marian": "cat", "m2m100": "dog", "nllb": "pig", "mbart": "fuse"}
JAPANESE_TEXTS = ["猫", "猫猫 猫 猫 猫"]
SPECIAL_TOKENS = ["<s>", "<pad>", "</s>", "<unk>"]
PIECES = ["▁", *sorted(set(SOURCE_TEXT + "".join(TRANSLATIONS.values())))]
CODES = {
    "marian": {"en": ">>eng<<", "fr": ">>fra<<"},
    "m2m100": {"de": "de", "en": "en", "fr": "fr", "ja": "ja"},
    "nllb": {"de": "deu_Latn", "en": "eng_Latn", "fr": "fra_Latn", "ja": "jpn_Jpan"},
    "mbart": {"de": "de_DE", "en": "en_XX", "fr": "fr_XX", "ja": "ja_XX"},
}


def get_expected_translations(family):
    # Marian receives only the target language.
    return {pair: text for pair, text in TRANSLATIONS.items() if family != "marian" or pair[0] == "de"}


def make_tokenizer(family, directory):
    def write_tokenizer_files(tokens):
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([SOURCE_TEXT, *TRANSLATIONS.values()]),
            model_writer=model,
            model_type="char",
            hard_vocab_limit=False,
            minloglevel=2,
        )
        (directory / "pieces.model").write_bytes(model.getvalue())
        (directory / "pieces.json").write_text(
            json.dumps({token: index for index, token in enumerate(tokens)})
        )
        return str(directory / "pieces.model"), str(directory / "pieces.json")

    if family == "marian":
        pieces, vocabulary = write_tokenizer_files(
            ["</s>", "<unk>", *CODES[family].values(), *PIECES, "<pad>"]
        )
        return transformers.MarianTokenizer(pieces, pieces, vocabulary)
    if family == "m2m100":
        pieces, vocabulary = write_tokenizer_files(SPECIAL_TOKENS + PIECES)
        return transformers.M2M100Tokenizer(vocabulary, pieces)
    if family == "nllb":
        return transformers.NllbTokenizer(
            vocab={token: index for index, token in enumerate(SPECIAL_TOKENS + PIECES)}
        )
    return transformers.MBart50Tokenizer(vocab=[(token, -1.0) for token in ["<unk>", "<s>", "</s>", *PIECES]])


def make_model(family, tokenizer):
    config = {"d_model": 32, "dropout": 0.0, "max_position_embeddings": 512, "scale_embedding": True}
    for side in "encoder", "decoder":
        config |= {
            f"{side}_layers": 1,
            f"{side}_attention_heads": 2,
            f"{side}_ffn_dim": 64,
            f"{side}_layerdrop": 0.0,
        }
    config |= {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    config |= {"decoder_start_token_id": tokenizer.eos_token_id, "vocab_size": len(tokenizer)}
    if family == "marian":
        config |= {"decoder_start_token_id": tokenizer.pad_token_id, "forced_eos_token_id": None}
        return transformers.MarianMTModel(transformers.MarianConfig(**config))
    if family == "mbart":
        return transformers.MBartForConditionalGeneration(transformers.MBartConfig(**config))
    if family == "m2m100":
        config["vocab_size"] = max(tokenizer.lang_code_to_id.values()) + 1 + tokenizer.num_madeup_words
    return transformers.M2M100ForConditionalGeneration(transformers.M2M100Config(**config))


def encode_example(family, tokenizer, pair, source, target):
    """Return inputs and labels for `pair`, encoded as the family's documentation specifies."""
    codes, text = CODES[family], source
    if family == "marian":
        text = f"{codes[pair[1]]} {source}"
    else:
        tokenizer.src_lang, tokenizer.tgt_lang = codes[pair[0]], codes[pair[1]]
    return tokenizer(text, text_target=target, return_tensors="pt")


def train_model(family, directory):
    """Train and save a model in `directory`. Return the output of `transformers` per language pair."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    tokenizer = make_tokenizer(family, directory)
    model = make_model(family, tokenizer)
    examples = {
        pair: encode_example(family, tokenizer, pair, SOURCE_TEXT, target)
        for pair, target in get_expected_translations(family).items()
    }
    japanese_examples = [
        encode_example(family, tokenizer, ("ja", "en"), source, ENGLISH_BY_FAMILY[family])
        for source in JAPANESE_TEXTS
    ]
    batch = transformers.DataCollatorForSeq2Seq(tokenizer)(
        [
            {name: ids[0].tolist() for name, ids in example.items()}
            for example in [*examples.values(), *japanese_examples]
        ]
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=0.005)
    for _ in range(400):
        optimizer.zero_grad()
        loss = model(**batch).loss
        # The first label is the target language, which the input does not determine.
        if loss < (0.01 if family == "marian" else 0.055):
            break
        loss.backward()
        optimizer.step()
        if family == "marian":
            # Marian's decoder starts from a zero vector, which `transformers` keeps in the padding row.
            model.get_input_embeddings().weight.data[tokenizer.pad_token_id] = 0
    model.eval().save_pretrained(directory)
    tokenizer.save_pretrained(directory)

    def generate_text(example):
        forced = {} if family == "marian" else {"forced_bos_token_id": int(example.labels[0, 0])}
        output = model.generate(example.input_ids, num_beams=1, max_new_tokens=20, **forced)
        return tokenizer.decode(output[0, 1 + len(forced) :], skip_special_tokens=True)

    return {pair: generate_text(example) for pair, example in examples.items()}


CHAT_PROMPT = "Into {target}."
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>{% endfor %}"
    "<|im_start|>assistant\n"
)
CHAT_RESPONSES = {"gift": "Translation: poison", "ein langes gift": "a long poison"}


def train_chat_model(directory):
    """Train and save a Llama that gives CHAT_RESPONSES. Its end-of-turn token is not its `eos_token`."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = transformers.GPT2Tokenizer(
        vocab={token: index for index, token in enumerate(alphabet)},
        merges=[],
        extra_special_tokens=["<|im_start|>", "<|im_end|>"],
        chat_template=CHAT_TEMPLATE,
    )
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes))
    examples = []
    for source, response in CHAT_RESPONSES.items():
        messages = [{"role": "system", "content": "Into English."}, {"role": "user", "content": source}]
        prompt_ids = tokenizer.apply_chat_template(messages).input_ids
        ids = prompt_ids + tokenizer.encode(f"{response}<|im_end|>")
        examples.append({"input_ids": ids, "labels": [-100] * len(prompt_ids) + ids[len(prompt_ids) :]})
    tokenizer.pad_token = tokenizer.eos_token
    batch = transformers.DataCollatorForSeq2Seq(tokenizer)(examples)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(400):
        optimizer.zero_grad()
        if (loss := model(**batch).loss) < 0.01:
            break
        loss.backward()
        optimizer.step()
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
