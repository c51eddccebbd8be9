# Sourced by the other scripts: the Debian and Ubuntu packages that Mercer needs, and their install.

build_packages=(g++ cmake ninja-build libarmadillo-dev libopenblas-dev libhwy-dev libtbb-dev
    libnlopt-dev libutf8proc-dev libfmt-dev nlohmann-json3-dev libboost-iostreams-dev
    libboost-program-options-dev)

# The headers of the OpenCL layer, which is built if they are there.
device_packages=(ocl-icd-opencl-dev libclblast-dev)

install_missing() {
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

# configure_everything FOLDER CMAKE_ARGUMENT...
configure_everything() {
    install_missing "${build_packages[@]}" git libboost-test-dev libsvm-dev libsvm-tools \
        libopenmpi-dev libopenblas0-openmp python3-dev pocl-opencl-icd "${device_packages[@]}"
    python_environment build/python "nanobind>=2.5" scikit-learn pandas polars matplotlib \
        networkx pytest
    cmake -S . -B "$1" -G Ninja -DMERCER_BUILD_BENCHMARKS=ON -DMERCER_BUILD_MPI=ON \
        -DMERCER_BUILD_PYTHON=ON -DPython_EXECUTABLE="$PWD/build/python/bin/python" "${@:2}"
}
