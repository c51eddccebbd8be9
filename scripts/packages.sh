# Sourced by the other scripts: the Debian and Ubuntu packages that Mercer needs, and their install.

library_packages=(libarmadillo-dev libopenblas-dev libhwy-dev libtbb-dev libnlopt-dev
    libutf8proc-dev libfmt-dev nlohmann-json3-dev libboost-iostreams-dev
    libboost-program-options-dev libnanoflann-dev)
build_packages=(g++ cmake ninja-build "${library_packages[@]}")

# The headers of the OpenCL layer, which is built if they are there.
device_packages=(ocl-icd-opencl-dev libclblast-dev)

# Whether the environment of environment.yml is active. It has everything, so nothing is installed.
in_conda() { [ -e "${CONDA_PREFIX:-/nowhere}/include/armadillo" ]; }

install_missing() {
    ! in_conda || return 0
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so the equivalents of these must be installed: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# python_environment FOLDER PACKAGE...
python_environment() {
    install_missing python3 python3-venv
    [ -x "$1/bin/pip" ] || python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

# configure_sanitized address|thread: in the folder of that name under build/. The first has
# libFuzzer's hooks too, so that scripts/fuzz can share it. Optimising code with all these checks
# would take half an hour, so only the SIMD loops are optimised.
configure_sanitized() {
    install_missing "${build_packages[@]}" clang libclang-rt-dev libboost-test-dev libsvm-dev libsvm-tools
    local checks="thread -DMERCER_THREAD_SANITIZER" fuzzers=OFF
    [ "$1" = thread ] || checks="address,undefined -fsanitize-coverage=inline-8bit-counters,pc-table" fuzzers=ON
    CC=clang CXX=clang++ cmake -S . -B "build/$1" -G Ninja -DCMAKE_BUILD_TYPE=None \
        -DMERCER_BUILD_FUZZERS=$fuzzers -DMERCER_WITH_CUDA=OFF -DMERCER_WITH_OPENCL=OFF \
        -DCMAKE_CXX_FLAGS="-O0 -g1 -fsanitize=$checks -fno-sanitize-recover=all -fsanitize-ignorelist=$PWD/fuzz/ignored.txt"
}

# configure_everything FOLDER CMAKE_ARGUMENT...
configure_everything() {
    install_missing "${build_packages[@]}" git libboost-test-dev libsvm-dev libsvm-tools \
        libopenmpi-dev libopenblas0-openmp python3-dev pocl-opencl-icd "${device_packages[@]}"
    local python=$PWD/build/python/bin/python
    if in_conda; then
        python=$CONDA_PREFIX/bin/python
    else
        python_environment build/python "nanobind>=2.5" scikit-learn pandas polars matplotlib \
            networkx pytest onnx onnxruntime
    fi
    cmake -S . -B "$1" -G Ninja -DMERCER_BUILD_BENCHMARKS=ON -DMERCER_BUILD_MPI=ON \
        -DMERCER_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python" "${@:2}"
}
