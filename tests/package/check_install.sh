#!/usr/bin/env bash
# Installs the build folder $1, moves the result, and uses it in each way that docs/install.md offers.
set -euxo pipefail
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

cmake --install "$1" --prefix "$work/first" >/dev/null
mv first prefix
PATH=$work/prefix/bin:$PATH
cp -r "$here/outside" .
mv outside/project.cmake outside/CMakeLists.txt

# LLVM is most of the size, and only one file may hold it.
[[ $(grep --recursive --files-with-matches 'LLVM ERROR' prefix/bin prefix/lib* | wc --lines) == 1 ]]

# Reading this type shows that the library finds its module for FFmpeg.
picture=in.png components=cuda
((!FFMPEG)) || picture=in.bmp
((!SCENE)) || components='cuda;scene'
gaso run noise:9x7:rgb8 $picture
gaso run $picture wanted.ppm -f invert

cmake -S outside -B found -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" -DCOMPONENTS="$components"
cmake --build found
found/invert $picture found.ppm
cmp found.ppm wanted.ppm
found/invert gone.png found.ppm || status=$?
((status == 3))
if ((SCENE)); then
  found/paint
  printf 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n' >model.obj
  gaso render model.obj model.png --size 8x8
fi
cmake -S outside -B found -DCOMPONENTS=sound >refusal.txt 2>&1 || true
grep "component 'sound' is missing" refusal.txt

PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name gaso.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$CXXFLAGS $(pkg-config --cflags --libs gaso)"
"$CXX" -std=c++20 outside/invert.cpp "${flags[@]}" -o invert
LD_LIBRARY_PATH=$PKG_CONFIG_PATH/.. ./invert $picture linked.ppm
cmp linked.ppm wanted.ppm

# Building it too would take as long as building gaso.
cmake -S outside -B fetched -G Ninja -DGASO_URL=unused -DFETCHCONTENT_SOURCE_DIR_GASO="$here/../.." >/dev/null
ninja -C fetched -t commands invert >commands.txt
grep -q libgaso.so commands.txt

grep -Fx '.B \-\-device DEVICE' prefix/share/man/man1/gaso.1
completions() (
  set +u
  # shellcheck source=/dev/null
  source prefix/share/bash-completion/completions/gaso
  COMP_WORDS=(gaso "$@") COMP_CWORD=$#
  _gaso gaso "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
  echo "${COMPREPLY[*]}"
)
[[ $(completions ex) == explain ]]
[[ $(completions run --no-f) == --no-fuse ]]
[[ $(completions run in.png out.png -f gau) == gaussian ]]
