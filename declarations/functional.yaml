module: torchdataxx._C.functional
public_name: torchdataxx.functional
doc: Native transforms and predicates. None of them takes the GIL.
namespace: tdx::functional
includes: [item/functional.h, text/read_file.h]
record: Call

keyword_aliases:
  frame_key: frameKey
  frame_size: frameSize
  key_a: keyA
  key_b: keyB
  key_c: keyC
  path_key: pathKey
  shift_max: shiftMax
  shift_min: shiftMin
  text_key: textKey

functions:
  roll:
    doc: Rolls a tensor along a dimension, as `torch.roll` does.
    examples: |
      >>> F.roll("x", 0, 1)({"x": torch.arange(4)})
      {'x': tensor([3, 0, 1, 2])}
    args: {key: str, dim: int, shift: int}
    returns: ItemTransform
  random_roll:
    doc: Rolls a tensor by a random shift. Both bounds are included.
    aliases: [randomRoll]
    examples: |
      >>> F.random_roll("x", 0, 1, 2)({"x": torch.arange(4)})["x"][0] in (2, 3)
      True
    args: {key: str, dim: int, shift_min: int, shift_max: int}
    returns: ItemTransform
  right_pad_sequence_frame:
    doc: Pads a tensor with zeros to a multiple of `frame_size`, and writes the number of frames to `frame_key`.
    aliases: [rightPadSequenceFrame]
    examples: |
      >>> F.right_pad_sequence_frame("x", "n_frame", 0, 2)({"x": torch.tensor([1, 2, 3])})
      {'x': tensor([1, 2, 3, 0]), 'n_frame': 2}
    args: &frames {key: str, frame_key: str, dim: int, frame_size: int}
    returns: ItemTransform
  right_truncate_sequence_frame:
    doc: Cuts a tensor to a multiple of `frame_size`, and writes the number of frames to `frame_key`.
    aliases: [rightTruncateSequenceFrame]
    examples: |
      >>> F.right_truncate_sequence_frame("x", "n_frame", 0, 2)({"x": torch.tensor([1, 2, 3])})
      {'x': tensor([1, 2]), 'n_frame': 1}
    args: *frames
    returns: ItemTransform
  add_int64:
    doc: Sets `key_c` to `key_a + key_b + bias`. Overflow is an error.
    aliases: [addInt64]
    examples: |
      >>> F.add_int64("a", "b", "c", 1)({"a": 2, "b": 3})["c"]
      6
    args:
      key_a: str
      key_b: str
      key_c: str
      bias: {type: int, default: 0}
    returns: ItemTransform
  add_total_length:
    doc: Sets `n_total` to `n_phone + 2 * n_frame`.
    aliases: [addTotalLength]
    examples: |
      >>> F.add_total_length()({"n_phone": 10, "n_frame": 100})["n_total"]
      210
    returns: ItemTransform
  add_total_length_with_ref:
    doc: Sets `n_total` to `n_phone + 2 * n_frame + n_frame_ref`.
    aliases: [addTotalLengthWithRef]
    examples: |
      >>> F.add_total_length_with_ref()({"n_phone": 10, "n_frame": 100, "n_frame_ref": 5})["n_total"]
      215
    returns: ItemTransform
  read_file:
    doc: Reads a UTF-8 text file. A byte order mark is dropped, and line ends become `\n`.
    aliases: [readFile]
    examples: |
      >>> "|" in F.read_file("path", "text")({"path": "corpus/metadata.csv"})["text"]
      True
    args: {path_key: str, text_key: str}
    cpp: text::read_file
    returns: ItemTransform
  select:
    doc: Keeps only the named fields. A missing one is an error. With `path`, it also keeps the fields that say what to read of it, such as `offset` and `read_speed`. A paired wave stays paired.
    examples: |
      >>> F.select(["a", "c"])({"a": 1, "b": 2, "c": 3})
      {'a': 1, 'c': 3}
    args: {keys: "list[str]"}
    includes: [audio/clip_fields.h]
    expr: select(call, keys, audio::companions_of(keys))
    returns: ItemTransform
  rename:
    doc: Renames fields, all at once. Overwriting another field is an error.
    examples: |
      >>> F.rename({"a": "b", "b": "a"})({"a": 1, "b": 2})
      {'b': 1, 'a': 2}
    args:
      names: {type: "dict[str, str]", doc: The new name of each old one.}
    returns: ItemTransform
  in_range:
    doc: Tests that a number, or a tensor's length in dimension 0, lies between `low` and `high`, both included.
    examples: |
      >>> F.in_range("duration", 1.0, 10.0)({"duration": 12.5})
      False
    args:
      key: str
      low: {type: float | None, default: None}
      high: {type: float | None, default: None}
    returns: ItemPredicate
