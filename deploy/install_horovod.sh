#!/usr/bin/env bash
# Compile Horovod (TensorFlow, Gloo) into a Python environment that already holds sparknlp-embed.
# Usage: deploy/install_horovod.sh [PYTHON]     The default is the first python3 on the path.
# Run it again after upgrading TensorFlow: the build is tied to one TensorFlow version.
set -euo pipefail

python=$("${1:-python3}" -c 'import sys; print(sys.executable)')
export TF_CPP_MIN_LOG_LEVEL=3

if "$python" -c 'import horovod.tensorflow as hvd; assert hvd.gloo_built()' 2>/dev/null; then
  echo "Horovod is already built for this TensorFlow."
  exit 0
fi

if ! command -v "${CXX:-c++}" >/dev/null || ! command -v make >/dev/null; then
  echo "error: Horovod needs a C++ compiler and make. Install them with:" >&2
  echo "  Debian, Ubuntu: sudo apt-get install g++ make" >&2
  echo "  Fedora, RHEL:   sudo dnf install gcc-c++ make" >&2
  exit 1
fi

# Horovod's own encoding of the version: 2.22.1 is 2022001000.
tensorflow_version=$("$python" -c '
import os, re
errors = os.dup(2)
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # TensorFlow is noisy as it loads
try:
    import tensorflow
finally:
    os.dup2(errors, 2)
major, minor, patch = map(int, re.findall(r"\d+", tensorflow.__version__)[:3])
print(major * 10**9 + minor * 10**6 + patch * 10**3)')

"$python" -m pip --version >/dev/null 2>&1 || "$python" -m ensurepip >/dev/null
"$python" -m pip install --quiet setuptools wheel packaging cloudpickle psutil pyyaml cffi
command -v cmake >/dev/null || "$python" -m pip install --quiet cmake

source=$(mktemp -d)
trap 'rm -r "$source"' EXIT
"$python" -m pip download --quiet --no-build-isolation --no-deps --no-binary horovod \
  --dest "$source" horovod==0.28.1
tar --extract --file "$source"/horovod-*.tar.gz --directory "$source" --strip-components 1

# The bundled FlatBuffers assigns to two constant members, which newer compilers refuse.
sed --in-place 's/pointer const data_;/pointer data_;/; s/const size_type count_;/size_type count_;/' \
  "$source/third_party/flatbuffers/include/flatbuffers/stl_emulation.h"

# Horovod 0.28.1's optional XLA operations include headers that TensorFlow no longer ships. They
# are compiled only for a recent TENSORFLOW_VERSION, so the define hides the version from that one
# file: only mpi_ops.cc, which needs the real number, defines EIGEN_USE_THREADS.
version_define="-DTENSORFLOW_VERSION=(defined(EIGEN_USE_THREADS)*$tensorflow_version)"
# Horovod and Gloo count on other headers to include these, which GCC's no longer do.
missing_headers="-include cstdint -include stdexcept"

echo "Compiling Horovod; this takes a few minutes."
# CMake 4 refuses the old minimum versions in their CMakeLists.txt, unless it is given a newer one.
PATH="$(dirname "$python"):$PATH" CMAKE_POLICY_VERSION_MINIMUM=3.5 \
  HOROVOD_WITH_TENSORFLOW=1 HOROVOD_WITHOUT_PYTORCH=1 HOROVOD_WITHOUT_MXNET=1 \
  HOROVOD_WITH_GLOO=1 HOROVOD_WITHOUT_MPI=1 MAKEFLAGS="-j$(getconf _NPROCESSORS_ONLN)" \
  CXXFLAGS="-w -gtoggle $missing_headers -UTENSORFLOW_VERSION '$version_define'" \
  "$python" -m pip install --quiet --no-build-isolation --no-cache-dir --no-deps --force-reinstall \
  "$source"

"$python" -c 'import horovod.tensorflow as hvd; assert hvd.gloo_built()'
echo "Horovod is ready."
