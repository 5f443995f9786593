module: torchdataxx._C.text
public_name: torchdataxx.text
doc: Text to phonemes, and phonemes or characters to ids. None of it takes the GIL.
namespace: tdx::text
includes: [text/encode.h, text/phonemize.h, text/symbols.h]

templates:
  - &language
    type: str
    default: en-us
    doc: A name that `espeak-ng -v` takes, such as `en`, `en-us` or `German`.
  - &lower
    type: bool | None
    default: None
    keyword_only: true
    doc: >-
      Whether to read the text in lower case, since espeak-ng spells out some words in capitals, such as "IT".
      `None` does so for a text of several words that is all in capitals.
  - &diphthongs
    type: bool
    default: true
    keyword_only: true
    doc: If false, a diphthong is two vowels, as in torchdata-xx.
  - &unknown
    type: str
    default: error
    doc: What to do with a character that has no id, `"error"` or `"skip"`.

constants:
  symbols:
    type: list[str]
    cpp: symbols()
    doc: The phone symbols, by id. 0 is padding, 1 is the space, and 2 to 39 are vowels.
  symbol_to_id:
    type: dict[str, int]
    cpp: symbol_to_id()
    aliases: [symbolToId]
    doc: The id of each of `symbols`.
  extras:
    type: list[str]
    cpp: extras()
    doc: The marks that `encode_ipa` counts, by column.
  n_symbol: {type: int, cpp: kSymbolCount, aliases: [N_symbol], doc: The length of `symbols`.}
  n_extra: {type: int, cpp: kExtraCount, aliases: [N_extra], doc: The length of `extras`.}

functions:
  phonemize:
    doc: >-
      Turns text into IPA, with its stress and punctuation, as `phonemizer` does. It loads the system's espeak-ng.
    examples: |
      >>> text.phonemize("Hello, world!")
      'həlˈoʊ, wˈɜːld!'
      >>> text.phonemize("Bonjour", language="fr-fr")
      'bɔ̃ʒˈuʁ'
    args:
      text: str
      language: *language
      lower: *lower
    returns: str
    release_gil: true
  phonemize_transform:
    doc: Sets `ipa_key` to `phonemize` of `text_key`. The workers of a queue run it in parallel.
    examples: |
      >>> text.phonemize_transform("text", "ipa")({"text": "Hello"})
      {'text': 'Hello', 'ipa': 'həlˈoʊ'}
    args:
      text_key: {type: str, default: text}
      ipa_key: {type: str, default: ipa}
      language: *language
      lower: *lower
    record: Call
    returns: ItemTransform
    release_gil: true
  encode_ipa:
    doc: >-
      Turns IPA into ids of `symbols`, by longest match, and counts each token's `extras`. A stress mark counts on the
      next phone, and length and diacritics on the one before. A run of spaces and punctuation is one space token.
    aliases: [encodeIPA]
    examples: |
      >>> ids, extra = text.encode_ipa("hˈaɪ!")
      >>> [text.symbols[i] for i in ids]
      ['h', 'aɪ', ' ']
      >>> [(row, text.extras[column]) for row, column in extra.nonzero().tolist()]
      [(1, 'ˈ'), (2, '!')]
    args:
      ipa: {type: str, aliases: [IPA]}
      diphthongs: *diphthongs
      unknown: *unknown
    returns:
      type: tuple[TensorLike, TensorLike]
      doc: int32 `[L]` ids and int8 `[L, 16]` counts, which stop at 127.
    release_gil: true
  encode_ipa_transform:
    doc: >-
      Applies `encode_ipa` to `"<" + ipa + ">"`. It also sets `n_phone_key` to the number of tokens, and `n_vowel` to
      the number of vowels.
    aliases: [encodeIPATransform]
    examples: |
      >>> item = text.encode_ipa_transform("ipa", "phone", "extra", "n_phone")({"ipa": "hˈaɪ"})
      >>> item["phone"].tolist(), item["n_phone"], item["n_vowel"]
      ([1, 89, 39, 1], 4, 1)
    args:
      ipa_key: {type: str, aliases: [IPAKey]}
      phone_id_key: {type: str, aliases: [phoneIDKey]}
      extra_key: {type: str, aliases: [extraKey]}
      n_phone_key: {type: str, aliases: [nPhoneKey]}
      diphthongs: *diphthongs
      unknown: *unknown
    record: Call
    returns: ItemTransform
  encode_characters_transform:
    doc: Sets `id_key` to the int64 ids that `symbols` gives the characters or phonemes of `text_key`.
    examples: |
      >>> text.encode_characters_transform("text", "ids", "_abc", blank=0)({"text": "cab"})["ids"]
      tensor([0, 3, 0, 1, 0, 2, 0])
      >>> ids = {"^": 1, "$": 2, "t": 7, "tʃ": 8, "a": 9}
      >>> text.encode_characters_transform("ipa", "ids", ids, start="^", end="$")({"ipa": "tʃat"})["ids"]
      tensor([1, 8, 9, 7, 2])
    args:
      text_key: str
      id_key: str
      symbols:
        type: str | list[str] | dict[str, int | list[int]]
        doc: >-
          A dict gives each symbol its id or ids, and the longest symbol that fits is taken. In a string or a list the
          id is the last index, and a longer entry, such as `"<pad>"`, only takes up its id.
      blank:
        type: int | str | None
        default: None
        keyword_only: true
        doc: An id or a symbol to put before, between and after those of the text, as VITS and Piper do.
      unknown: *unknown
      start: {type: int | str | None, default: None, doc: An id or a symbol to put first.}
      end: {type: int | str | None, default: None, doc: An id or a symbol to put last.}
    record: Call
    returns: ItemTransform
