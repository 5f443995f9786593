module: xxh
doc: The xxHash family of fast, non-cryptographic hashes.
includes: [xxhash.h]

types:
  Hash128:
    cpp: XXH128_hash_t
    python: int
    wrap: py::int_(value.high64) << py::int_(64) | py::int_(value.low64)

templates:
  data: &data {type: Buffer, pass: "data.data(), data.size()"}
  seed32: &seed32 {type: uint32, default: 0}
  seed64: &seed64 {type: uint64, default: 0}
  update: &update
    doc: Adds bytes to what has been hashed.
    args: {data: *data}
    returns: self
    after: if (result != XXH_OK) throw std::runtime_error("xxHash refused the data")
  digest: &digest
    doc: The hash of everything so far. More may be added afterwards.

constants:
  version: {type: int, cpp: XXH_versionNumber(), doc: "The library's version: 10000 major + 100 minor + patch."}

functions:
  xxh32:
    cpp: XXH32
    args: {data: *data, seed: *seed32}
    returns: uint32
    release_gil: true
    examples: |
      >>> hex(xxh32(b""))
      '0x2cc5d05'
  xxh64:
    cpp: XXH64
    args: {data: *data, seed: *seed64}
    returns: uint64
    release_gil: true
  xxh3_64:
    cpp: XXH3_64bits_withSeed
    args: {data: *data, seed: *seed64}
    returns: uint64
    release_gil: true
  xxh3_128:
    cpp: XXH3_128bits_withSeed
    args: {data: *data, seed: *seed64}
    returns: Hash128
    release_gil: true

classes:
  Stream32:
    doc: "`xxh32` of data that comes in pieces."
    cpp: XXH32_state_t
    destructor: XXH32_freeState
    init:
      args: {seed: *seed32}
      expr: XXH32_createState()
      after: XXH32_reset(self, seed)
    methods:
      reset: {cpp: XXH32_reset, args: {seed: *seed32}}
      update: {<<: *update, cpp: XXH32_update}
      digest: {<<: *digest, cpp: XXH32_digest, returns: uint32}

  Stream64:
    doc: "`xxh64` of data that comes in pieces."
    examples: |
      >>> Stream64(seed=7).update(b"spe").update(b"ech").digest() == xxh64(b"speech", seed=7)
      True
    cpp: XXH64_state_t
    destructor: XXH64_freeState
    init:
      args: {seed: *seed64}
      expr: XXH64_createState()
      after: XXH64_reset(self, seed)
    methods:
      reset: {cpp: XXH64_reset, args: {seed: *seed64}}
      update: {<<: *update, cpp: XXH64_update}
      digest: {<<: *digest, cpp: XXH64_digest, returns: uint64}

  Stream3:
    doc: "`xxh3_64` and `xxh3_128` of data that comes in pieces."
    cpp: XXH3_state_t
    destructor: XXH3_freeState
    init:
      args: {seed: *seed64}
      expr: XXH3_createState()
      after: XXH3_64bits_reset_withSeed(self, seed)
    methods:
      reset: {cpp: XXH3_64bits_reset_withSeed, args: {seed: *seed64}}
      update: {<<: *update, cpp: XXH3_64bits_update}
      digest: {<<: *digest, cpp: XXH3_64bits_digest, returns: uint64}
      digest128: {<<: *digest, cpp: XXH3_128bits_digest, returns: Hash128}
