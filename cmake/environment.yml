# Everything that building limpid needs, for users without root: see docs/installing.md.
name: limpid
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - git
  - python=3.13
  - pip
  - xtensor
  - xtensor-blas
  - openblas=*=pthreads*
  - tbb-devel
  - hdf5
  - zlib
  - liblzf
  - libdeflate
  - isa-l
  - zstd
  - lz4-c
  - blosc
  - fmt
  - nlohmann_json
  - cli11
  - doctest
  - benchmark
  - eigen
