#!/bin/sh
# usage: build_opencv.sh PREFIX [CMAKE FLAGS]
# Installs the three parts of OpenCV that we use, as static libraries. A distribution's build brings
# a BLAS and video codecs, which would more than double the wheel.
set -eu
prefix=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Its makers' package for Python holds all its source. Newer tools cannot read that package.
printf 'scikit-build==0.18.1\ncmake<4\n' >tools.txt
python3 -m pip download --quiet --no-deps --no-binary opencv-python-headless \
  --build-constraint tools.txt opencv-python-headless==4.14.0.94
echo "4afa2ea1214453648be88259f035712454faa9039b686de7753569ba8eec1577  $(echo opencv*.tar.gz)" | sha256sum -c -
cmake -E tar xf opencv*.tar.gz

off=
for part in ADE AVIF CAROTENE EIGEN FFMPEG FLATBUFFERS GSTREAMER GTK IMGCODEC_GIF IMGCODEC_HDR IMGCODEC_PFM \
  IMGCODEC_PXM IMGCODEC_SUNRASTER IPP ITT JASPER KLEIDICV LAPACK OBSENSOR OPENCL OPENEXR OPENJPEG PROTOBUF \
  PTHREADS_PF TIFF V4L VA VA_INTEL; do
  off="$off -DWITH_$part=OFF"
done
# The same sources keep their place in the compiler's cache.
export CCACHE_BASEDIR="$scratch"
cmake -S opencv*/opencv -B build -G Ninja --log-level=ERROR -Wno-dev -Wno-deprecated $off \
  -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG' -DCPU_DISPATCH= \
  -DBUILD_LIST=core,imgproc,imgcodecs -DBUILD_SHARED_LIBS=OFF -DBUILD_opencv_apps=OFF \
  -DBUILD_TESTS=OFF -DBUILD_PERF_TESTS=OFF -DBUILD_JAVA=OFF -DOPENCV_PYTHON_SKIP_DETECTION=ON \
  -DCV_TRACE=OFF -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF "$@"
cmake --build build --target install -j "$(getconf _NPROCESSORS_ONLN)"
