module: hnsw
doc: Approximate nearest neighbours, with hnswlib.
includes: [hnswlib/hnswlib.h]
namespace: hnswlib
one_unit: true  # hnswlib's headers define functions without `inline`.

examples: |
  >>> import numpy as np
  >>> index = Index(L2Space(2), capacity=10)
  >>> index.add(np.array([[0, 0], [1, 0], [5, 5]], np.float32), labels=np.array([10, 11, 12]))
  >>> index.search(np.array([[4, 4]], np.float32), k=2)
  (array([[12, 11]], dtype=uint64), array([[ 2., 25.]], dtype=float32))

templates:
  dim: &dim
    dim: self.data_size_ / sizeof(float)

classes:
  Space:
    doc: A way to measure distance.
    cpp: SpaceInterface<float>
  L2Space:
    doc: Squared Euclidean distance.
    bases: Space
    init: {args: {dim: size}}
  InnerProductSpace:
    doc: One minus the inner product.
    bases: Space
    init: {args: {dim: size}}

  Index:
    doc: A graph of vectors. Several threads may search it at once, while none changes it.
    cpp: HierarchicalNSW<float>
    copy: false
    init:
      args:
        space: {type: Space, cpp_type: "SpaceInterface<float>*"}
        capacity: {type: size, doc: The most vectors that it can hold.}
        links: {type: size, default: 16, doc: The neighbours that each vector is joined to.}
        ef_construction: {type: size, default: 200, doc: The candidates that adding a vector considers.}
        seed: {type: size, default: 100}
      before: if (links < 2) throw std::invalid_argument("links must be at least 2");
      keep_alive: space
    fields:
      ef: {type: size, cpp: ef_, doc: The candidates that a search considers. More are slower and more exact.}
      capacity: {type: size, cpp: max_elements_, readonly: true}
    methods:
      __len__: {expr: self.cur_element_count}
      __getitem__:
        doc: The vector that has this label.
        cpp: getDataByLabel<float>
        args: {label: size}
        returns: NDArray[float32, 1]
      add:
        doc: Adds each row under its label.
        args:
          vectors: NDArray[float32, (n, dim)]
          labels: NDArray[uint64, (n,)]
        where: *dim
        expr: |
          [&] {
            for (std::size_t row = 0; row < n; ++row) self.addPoint(&vectors(row), labels[row]);
          }()
        release_gil: true
      search:
        doc: The labels of each query's `k` nearest vectors, nearest first, and their distances.
        args:
          queries: NDArray[float32, (n, dim)]
          k: {type: size, default: 1}
          labels: {type: "NDArray[uint64, (n, k)]", out: true}
          distances: {type: "NDArray[float32, (n, k)]", out: true}
        where: *dim
        expr: |
          [&] {
            for (std::size_t row = 0; row < n; ++row) {
              const auto found = self.searchKnnCloserFirst(&queries(row), k);
              if (found.size() < k) throw std::invalid_argument("the search found fewer than k vectors");
              for (std::size_t rank = 0; rank < k; ++rank) {
                std::tie(distances(row, rank), labels(row, rank)) = found[rank];
              }
            }
          }()
        release_gil: true
      remove:
        doc: Leaves a vector out of later searches.
        cpp: markDelete
        args: {label: size}
      resize:
        cpp: resizeIndex
        args: {capacity: size}
