module: torchdataxx._C
namespace: tdx
includes: [audio/transforms.h, pipeline/sampler.h, pipeline/stages/stages.h, python/cycles.h, python/stages.h, python/state.h, table/speakers.h]

types:
  State:
    cpp: cwrapxx::Ref
    python: dict[str, Any]
    imports: [from typing import Any]
    includes: [python/state.h]
    wrap: value.release()
  States:
    cpp: PyObject*
    python: Mapping[str, Any] | Sequence[Mapping[str, Any]]
    imports: [from collections.abc import Mapping, from collections.abc import Sequence, from typing import Any]
    includes: []
    check: "true"
    unpack: object
  DeviceLike: &unconverted
    cpp: PyObject*
    python: str | int | torch.device
    imports: [import torch]
    includes: []
    check: "true"
    unpack: object
  # A transform that may also take a generator, so it stays a Python object until `rng` is known.
  ItemCallable:
    <<: *unconverted
    python: Callable[..., Mapping[str, Any]]
    imports: [from collections.abc import Callable, from collections.abc import Mapping, from typing import Any]
    check: PyCallable_Check(object)

exceptions:
  StopIteration: {cpp: EndOfEpoch}

templates:
  drop_last: &drop_last
    type: bool
    default: false
    keyword_only: true
    doc: Whether to leave out the partial batches at the end of a finite stream.
  shard_options: &shard_options
    shard_id_key: {type: str, default: shard_id, doc: A field of the upstream item that is copied into each of the shard's items.}
    samples_per_shard:
      type: int | None
      default: None
      doc: The items to yield from each shard, going through it again if need be. None means each item once.
    open_shards: {type: int, default: 1, keyword_only: true, doc: The shards to take items from in turn. As many more open ahead.}
  shard_path_key: &shard_path_key
    shard_path_key: {type: str, default: path, doc: The field that holds a shard's path or URL.}
  shard_path_keys: &shard_path_keys
    shard_path_keys: list[str]

  # What both kinds of sampler do alike.
  stream: &stream
    __len__:
      doc: The number of elements in one loop. It raises `TypeError` if that is endless, or unknown without decoding.
      returns: int
      cpp: length
      release_gil: true
    __bool__: {returns: bool, expr: "true"}
    __enter__: {returns: self}
    __exit__: {release_gil: true}
    close:
      doc: Stops the workers and frees their buffers. A later draw starts them again where the stream stood.
      examples: |
        >>> with numbers.sample().queue(2, 4) as sampler:
        ...     item = sampler.sample()
      release_gil: true
    set_epoch:
      doc: Moves to the start of that epoch. Just after `load_state_dict`, naming the restored epoch keeps the position.
      examples: |
        >>> sampler = numbers.permute_sample(seed=0, epochs=1)
        >>> sampler.set_epoch(7)
        >>> sampler.epoch
        7
      args: {epoch: int}
      release_gil: true
    state_dict:
      doc: The position after the last element that the consumer received, as a dict that JSON can hold.
      returns: State
      cpp: python::state_dict
    load_state_dict:
      doc: |
        Continues from a saved position. The world size and the size of batches may have changed since.

        It also takes the list of all ranks' states. A state from other stages, data or seeds is refused.
      examples: |
        >>> first, second = numbers.permute_sample(), numbers.permute_sample().queue(2, 4)
        >>> item = first.sample()
        >>> second.load_state_dict(first.state_dict())
        >>> first.sample()["key"] == second.sample()["key"]
        True
      args: {state_dict: States}
      cpp: python::load_state_dict
    __reduce__: {expr: python::refuse_to_pickle()}
    _checkpoint:
      doc: The position, at far less cost than `state_dict`.
      returns: _Checkpoint
      cpp: checkpoint
      release_gil: true
    _checkpoint_at_loop_start: {returns: _Checkpoint, cpp: checkpoint_at_loop_start, release_gil: true}
    _return_to: {args: {checkpoint: _Checkpoint}, cpp: return_to, release_gil: true}
    _state_dict_at: {args: {checkpoint: _Checkpoint}, returns: State, cpp: python::state_dict}
    stats:
      doc: What each stage has done so far, work done ahead included. Print it for a table.
      returns: Stats
  stream_properties: &stream_properties
    epoch:
      doc: The number of the current epoch. After an epoch's last element, it moves on only once a loop has seen the end.
      type: int
    sampler:
      doc: The sampler itself, since trainers call `loader.sampler.set_epoch`.
      type: object
      expr: py::reinterpret_borrow<py::object>(py_self)
    batch_sampler:
      doc: Trainers look for it wherever they find `sampler`. Its `batch_size` is 1, since a draw gives one element.
      type: object
      expr: py::module_::import("types").attr("SimpleNamespace")(py::arg("batch_size") = 1)
    _is_finite: {type: bool, expr: self.stage()->traits.finite}
    _is_distributed: {type: bool, expr: self.stage()->traits.is_distributed()}

  map: &map
    doc: Applies `func` to each item. A Python callable may run early, on any thread, and again after a restore.
    args:
      func: {type: ItemCallable, record: false}
      rng: {type: bool, default: false, keyword_only: true, record: false, doc: Whether to pass a NumPy generator seeded for the item as well.}
      processes:
        type: int
        default: 0
        record: false
        doc: The worker processes to run a Python callable in, each with a copy of it as it is now. The stream stays the same.
    record: Call
    expr: like(self, python::map(call, self.stage(), func, rng, processes))
  queue: &queue
    doc: Runs everything upstream on worker threads. The stream stays the same.
    args:
      n_threads: {type: int | None, default: None, doc: "By default, the cores that this process may use, divided among the ranks of its machine."}
      queue_size: {type: int, default: 4, doc: "The elements that may wait for the consumer, beyond one for each thread."}
    record: Call
    expr: like(self, python::queue(call, self.stage(), n_threads, queue_size))
  distribute: &distribute
    doc: Keeps every `world_size`-th element of the stream. The work pending for other ranks' elements is never done.
    args:
      rank: {type: int | None, default: None, doc: "By default, as `torch.distributed` says at the first draw."}
      world_size: {type: int | None, default: None}
      even: {type: bool, default: true, keyword_only: true, doc: "Whether to repeat the first few elements at the end, so that all ranks get as many."}
    record: Call
    expr: like(self, stages::distribute(call, self.stage(), rank, world_size, even))
  skip_errors: &skip_errors
    doc: Drops the items that failed upstream, counts them, and logs them to the logger `torchdataxx`.
    args:
      max_errors: {type: int | None, default: 100, doc: "The failures to skip in one loop, after which they are raised. None means all."}
    record: Call
    expr: like(self, stages::skip_errors(call, self.stage(), max_errors))

classes:
  Sampler:
    doc: |
      A stream of items.

      Each method that adds a stage returns a new sampler at the start of its stream, and leaves this one as it is.
    examples: |
      >>> numbers = tdx.immediate_dataset({str(n): {"n": n, "odd": n % 2, "x": torch.arange(n)} for n in range(1, 6)})
      >>> print(numbers.permute_sample(seed=0).batch(2).stack())
      Sampler(
        Dataset(5 items).permute_sample(seed=0)
        .batch(batch_size=2)
        .stack()
      )
    includes: [pipeline/sampler.h]
    final: true
    release_gil_in_destructor: true
    holds: python::visit_callables(self, std::ref(visit));
    properties: *stream_properties
    methods:
      sample:
        doc: The next item. At the end of a finite stream it raises `StopIteration`, and moves to the next epoch.
        examples: |
          >>> numbers.iterate().sample()
          {'n': 1, 'odd': 1, 'x': tensor([0]), 'key': '1'}
        returns: Item
        expr: or_stop(self.next())
        release_gil: true
      map:
        <<: *map
        examples: |
          >>> noisy = numbers.iterate(seed=0).map(lambda item, rng: {"n": item["n"] + rng.random()}, rng=True)
          >>> [int(item["n"]) for item in noisy]
          [1, 2, 3, 4, 5]
        returns: Sampler
      filter:
        doc: Keeps the items that pass `pred`.
        examples: |
          >>> [item["n"] for item in numbers.iterate().filter(lambda item: item["odd"])]
          [1, 3, 5]
        args: {pred: {type: ItemPredicateLike, record: false}}
        returns: Sampler
        record: Call
        expr: sampler_of(stages::filter(call, self.stage(), pred))
      queue:
        <<: *queue
        examples: |
          >>> [item["n"] for item in numbers.iterate().queue(4, 8)]
          [1, 2, 3, 4, 5]
        returns: Sampler
      batch:
        doc: Groups successive items.
        examples: |
          >>> [len(batch) for batch in numbers.iterate().batch(2)]
          [2, 2, 1]
        args: {batch_size: int, drop_last: *drop_last}
        returns: BatchSampler
        record: Call
        expr: batches_of(stages::batch(call, self.stage(), batch_size, drop_last))
      bucket:
        doc: Groups items whose `sort_key`, a number or a tensor's length, falls in the same range. A batch is sorted longest first.
        examples: |
          >>> [[item["n"] for item in batch] for batch in numbers.iterate().bucket("n", [(0, 4, 3), (4, 9, 2)])]
          [[3, 2, 1], [5, 4]]
        args:
          sort_key: str
          partition: {type: "list[tuple[float, float, int]]", doc: "`(low, high, batch size)`. The first with `low <= value < high` takes the item."}
          drop: {type: bool, default: false, keyword_only: true, doc: "Whether to drop an item that is in no range, which is otherwise an error."}
          drop_last: *drop_last
        returns: BatchSampler
        record: Call
        expr: batches_of(stages::bucket(call, self.stage(), sort_key, partition, drop, drop_last))
      bucket_by_duration:
        doc: |
          Groups items of similar length, so that a batch's size times its longest item stays within `max_total`.

          It holds 70 batches' worth of items or more, so put it before the stage that reads the audio. A batch is sorted
          longest first, and never has a clip twice. An item longer than `max_total` is an error.
        examples: |
          >>> batches = numbers.iterate().bucket_by_duration(6, key="n")
          >>> max(len(batch) * batch[0]["n"] for batch in batches) <= 6
          True
        args:
          max_total: float
          key: {type: str, default: duration, doc: "A number, or a tensor whose length counts."}
          quadratic_duration:
            type: float | None
            default: None
            keyword_only: true
            doc: Counts a length `d` as `d + d * d / quadratic_duration`, since the cost of attention grows so.
          max_batch_size: {type: int | None, default: None, doc: "The most items in a batch, however short they are."}
        returns: BatchSampler
        record: Call
        expr: batches_of(stages::bucket_by_duration(call, self.stage(), max_total, key, quadratic_duration, max_batch_size))
      zip_dataset:
        doc: Adds the fields of `dataset[item[key_key]]`. The sampler's item wins a clash.
        aliases: [zipDataset]
        examples: |
          >>> names = tdx.immediate_dataset({"1": {"name": "one"}})
          >>> numbers.iterate().zip_dataset(names, "key").sample()["name"]
          'one'
        args:
          dataset: {type: "Shared[Dataset]", record: false}
          key_key: {type: str, default: key}
        returns: Sampler
        record: Call
        expr: sampler_of(stages::zip_dataset(call, self.stage(), dataset, key_key))
      segment:
        doc: Joins successive tensors and cuts segments of an exact size. Only that field is kept, and the rest at the end is dropped.
        examples: |
          >>> [item["x"].tolist() for item in numbers.iterate().segment("x", 6, 0)]
          [[0, 0, 1, 0, 1, 2], [0, 1, 2, 3, 0, 1]]
        args:
          buffer_key: str
          segment_size: int
          dim: &dim {type: int, default: 0}
        returns: Sampler
        record: Call
        expr: sampler_of(stages::segment(call, self.stage(), buffer_key, std::nullopt, segment_size, dim, audio::same_rate()))
      segment_classwise:
        doc: As `segment`, with one buffer for each int or str in `class_key`, which is kept too.
        aliases: [segmentClasswise]
        examples: |
          >>> numbers.iterate().segment_classwise("x", "odd", 4, 0).sample()
          {'x': tensor([0, 0, 1, 2]), 'odd': 1}
        args: {buffer_key: str, class_key: str, segment_size: int, dim: *dim}
        returns: Sampler
        record: Call
        expr: sampler_of(stages::segment(call, self.stage(), buffer_key, class_key, segment_size, dim, audio::same_rate()))
      segment_slicing:
        doc: Rolls each tensor by a random shift and cuts all its whole segments, as one batch. Only that field is kept. A tensor shorter than a segment is an error.
        aliases: [segmentSlicing]
        examples: |
          >>> [len(batch) for batch in numbers.iterate().filter(F.in_range("n", 2)).segment_slicing("x", 2, 0)]
          [1, 1, 2, 2]
        args: {buffer_key: str, segment_size: int, dim: *dim}
        returns: BatchSampler
        record: Call
        expr: batches_of(stages::segment_slicing(call, self.stage(), buffer_key, segment_size, dim))
      sample_shard:
        doc: Opens the shard that each item names, ahead of need, and yields its items in random order with their `key`.
        aliases: [sampleShard]
        examples: |
          >>> tdx.save_shard(numbers.to_map(), "numbers.safetensors")
          >>> shards = tdx.immediate_dataset({"first": {"path": "numbers.safetensors", "id": 0}})
          >>> sorted(item["n"] for item in shards.iterate().sample_shard("path", "id", None))
          [1, 2, 3, 4, 5]
        args:
          <<: [*shard_path_key, *shard_options]
        returns: Sampler
        record: Call
        expr: sampler_of(stages::sample_shard(call, self.stage(), shard_path_key, shard_id_key, samples_per_shard, open_shards))
      sample_zip_shard:
        doc: As `sample_shard`, over the keys that several shards have in common. The last shard wins a clash of fields.
        aliases: [sampleZipShard]
        examples: |
          >>> tdx.save_shard({"2": {"name": "two"}}, "names.safetensors")
          >>> pairs = tdx.immediate_dataset({"first": {"a": "numbers.safetensors", "b": "names.safetensors", "id": 0}})
          >>> [(item["n"], item["name"]) for item in pairs.iterate().sample_zip_shard(["a", "b"], "id", None)]
          [(2, 'two')]
        args:
          <<: [*shard_path_keys, *shard_options]
        returns: Sampler
        record: Call
        expr: sampler_of(stages::sample_shard(call, self.stage(), shard_path_keys, shard_id_key, samples_per_shard, open_shards))
      rotary_cache:
        doc: Adds the fields of the previous item of the same class, with a suffix. An item with no predecessor, or with its predecessor's key, is only remembered.
        aliases: [rotaryCache]
        examples: |
          >>> [(item["n"], item["n_ref"]) for item in numbers.iterate().rotary_cache("_ref", "odd", "key")]
          [(3, 1), (4, 2), (5, 3)]
        args:
          cache_suffix: str
          class_key: str
          key_key: {type: str, default: key}
        returns: Sampler
        record: Call
        expr: sampler_of(stages::rotary_cache(call, self.stage(), cache_suffix, class_key, key_key))
      distribute:
        <<: *distribute
        examples: |
          >>> [item["n"] for item in numbers.iterate().distribute(rank=1, world_size=2)]
          [2, 4, 1]
        returns: Sampler
      skip_errors:
        <<: *skip_errors
        examples: |
          >>> [item["n"] for item in numbers.iterate().map(lambda item: {"n": 1 // item["odd"]}).skip_errors(2)]
          [1, 1, 1]
        returns: Sampler
      pin_memory:
        doc: Copies each item's tensors into page-locked memory, from which a GPU reads faster. Without a GPU it does nothing.
        examples: |
          >>> batches = numbers.iterate().batch(2).stack().pin_memory().queue(2, 4)
        returns: Sampler
        record: Call
        expr: sampler_of(python::pin_memory(call, self.stage()))
      to:
        doc: Moves each item's tensors to a device, on a thread and a CUDA stream apart from the training step.
        examples: |
          >>> batches.to("cpu").sample()["x"].device
          device(type='cpu')
        args: {device: {type: DeviceLike, record: false}}
        returns: Sampler
        record: Call
        expr: sampler_of(python::to_device(call, self.stage(), device))
      __iter__:
        doc: Starts a loop. On a finite stream it begins the next epoch if the last loop took more than one element.
        returns: {type: SamplerIterator, keep_alive: self}
        expr: std::make_shared<Iterator<Sampler>>(self)
        release_gil: true
      __repr__:
        returns: str
        expr: self.describe("Sampler")
      <<: *stream

  BatchSampler:
    doc: A stream of lists of items. What has no example here works as on `Sampler`.
    includes: [pipeline/sampler.h]
    final: true
    release_gil_in_destructor: true
    holds: python::visit_callables(self, std::ref(visit));
    properties: *stream_properties
    methods:
      sample:
        doc: The next batch. At the end of a finite stream it raises `StopIteration`, and moves to the next epoch.
        examples: |
          >>> [item["n"] for item in numbers.iterate().batch(2).sample()]
          [1, 2]
        returns: list[Item]
        expr: or_stop(self.next())
        release_gil: true
      stack:
        doc: |
          Makes one item of each batch.

          Tensors are padded at the end of dimension 0 and stacked, and `<field>_lens` holds their lengths. Bools, ints
          and floats become bool, int64 and float64 tensors, and anything else a list. Items whose fields, dtypes or
          sample rates differ are an error.
        examples: |
          >>> batch = numbers.iterate().batch(2).stack(pad_values={"x": -1}, pad_to_multiple=4).sample()
          >>> batch["x"].tolist(), batch["x_lens"], batch["key"]
          ([[0, -1, -1, -1], [0, 1, -1, -1]], tensor([1, 2]), ['1', '2'])
        args:
          pad_values: {type: "dict[str, float] | None", default: None, keyword_only: true, doc: The value to pad each named field with. The others get zeros.}
          pad_to_multiple: {type: "int | dict[str, int]", default: 1, doc: "What padded lengths are rounded up to, for all tensors or by field."}
        returns: Sampler
        record: Call
        expr: sampler_of(stages::stack(call, self.stage(), pad_values, pad_to_multiple, audio::same_rate()))
      flatten:
        doc: Yields each batch's items in order.
        examples: |
          >>> [item["n"] for item in numbers.iterate().batch(2).flatten()]
          [1, 2, 3, 4, 5]
        returns: Sampler
        record: Call
        expr: sampler_of(stages::flatten(call, self.stage()))
      map: {<<: *map, returns: BatchSampler}
      queue: {<<: *queue, returns: BatchSampler}
      distribute: {<<: *distribute, returns: BatchSampler}
      skip_errors: {<<: *skip_errors, returns: BatchSampler}
      __iter__:
        doc: Starts a loop. On a finite stream it begins the next epoch if the last loop took more than one element.
        returns: {type: BatchIterator, keep_alive: self}
        expr: std::make_shared<Iterator<BatchSampler>>(self)
        release_gil: true
      __repr__:
        returns: str
        expr: self.describe("BatchSampler")
      <<: *stream

  SamplerIterator:
    doc: One loop over a `Sampler`. It goes on after an error.
    cpp: Iterator<Sampler>
    includes: [pipeline/sampler.h]
    final: true
    copy: false
    methods:
      __iter__: {returns: self}
      __next__: {returns: Item, before: "python::check_signals();", release_gil: true}

  BatchIterator:
    doc: One loop over a `BatchSampler`. It goes on after an error.
    cpp: Iterator<BatchSampler>
    includes: [pipeline/sampler.h]
    final: true
    copy: false
    methods:
      __iter__: {returns: self}
      __next__: {returns: "list[Item]", before: "python::check_signals();", release_gil: true}

  _Checkpoint:
    cpp: Checkpoint
    includes: [pipeline/engine/checkpoint.h]
    final: true
    fields:
      epoch: {type: int, readonly: true}
      n_moves: {type: int, readonly: true}
    properties:
      is_at_beginning: {type: bool, expr: self.epoch == 0 && self.is_at_epoch_start()}

  StageStats:
    doc: One row of `Stats`.
    includes: [pipeline/engine/stats.h]
    final: true
    repr: [stage, items, drops, seconds]
    fields:
      stage: {type: str, readonly: true}
      items: {type: int, readonly: true, doc: The items or batches that it has given out.}
      drops: {type: int, readonly: true, doc: The items that it has left out.}
      seconds: {type: float, readonly: true, doc: "The time spent on its items' work, summed over threads."}

  Stats:
    doc: Where a pipeline's time went.
    examples: |
      >>> batches = numbers.iterate().batch(5).stack()
      >>> batch = batches.sample()
      >>> batches.stats().padding, [row.items for row in batches.stats().stages]
      (0.4, [5, 1, 1])
    includes: [pipeline/engine/stats.h]
    final: true
    fields:
      stages: {type: "list[StageStats]", readonly: true}
      waited: {type: float, readonly: true, doc: The seconds that the consumer has spent in draws.}
      padding: {type: float | None, readonly: true, doc: The share of stacked tensors' bytes that is padding.}
    properties:
      bottleneck: {type: str, doc: The stage that took the most time.}
    methods:
      __repr__: {returns: str, cpp: table}

functions:
  mix:
    doc: |
      Draws each item from one of several samplers, by weight, and adds its name as the field `source`.

      It ends when all have ended. To keep corpora's speakers apart, with k samplers an int in `speaker_id` or `speaker`
      becomes `id * k + the sampler's index`, and a str becomes `"<source>/<speaker>"`.
    examples: |
      >>> mixed = tdx.mix({"a": numbers.iterate(), "b": numbers.iterate()}, [3, 1], seed=0)
      >>> sorted(item["source"] for item in mixed)
      ['a', 'a', 'a', 'a', 'a', 'b', 'b', 'b', 'b', 'b']
    args:
      samplers:
        type: dict[str, Shared[Sampler]]
        cpp_type: std::vector<std::pair<std::string, std::shared_ptr<Sampler>>>
        record: false
      weights: {type: "list[float] | dict[str, float] | None", default: None, record: false, doc: "In the samplers' order, or by name. They are equal by default."}
      seed: {type: int | None, default: None, keyword_only: true, doc: "Fixes the order of turns. Without one, that is fresh even if every sampler has a seed."}
    returns: Sampler
    record: Call
    expr: sampler_of(stages::mix(call, stages_by_name(samplers), weights, seed, keep_speakers_apart))
