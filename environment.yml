# Everything that builds and tests Mercer, with no need for root:
#   conda env create -f environment.yml && conda activate mercer && scripts/test
name: mercer
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - binutils # the compilers bring `ar` only under a prefixed name
  - cmake
  - ninja
  - armadillo
  - openblas
  - libhwy
  - libiconv
  - tbb-devel
  - nanoflann
  - nlopt
  - libutf8proc
  - fmt
  - nlohmann_json
  - libboost-devel
  - openmpi
  # The OpenCL layer, and a driver that runs it on the CPU.
  - clblast
  - ocl-icd
  - opencl-headers
  - pocl-cpu
  # The Python module.
  - python
  - pip
  - nanobind
  - scikit-learn
  # The tests.
  - git
  - libsvm
  - matplotlib-base
  - networkx
  - onnx
  - onnxruntime
  - pandas
  - polars
  - pytest
