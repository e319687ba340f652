#!/usr/bin/env bash
# Builds the last commit from a `meson dist` archive or a git URL, installs it, and uses it from another folder as an
# ordinary user: scripts/check-install.sh archive|git gcc|clang [MESON OPTION...]. Run scripts/build.sh first.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh
install_packages "$2" git man-db

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [[ $1 == archive ]]; then
    meson dist -C build --no-tests --allow-dirty --formats gztar >/dev/null
    mkdir "$work/source"
    tar -xf build/meson-dist/podsim-*.tar.gz -C "$work/source" --strip-components 1
else
    git clone --quiet "file://$PWD" "$work/source"
fi

as_user=()
if ((EUID == 0)); then
    chown -R nobody "$work"
    as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
fi
export CC=$2 CXX=g++
[[ $2 == gcc ]] || CXX=clang++
cd "$work"
"${as_user[@]}" env HOME="$work" PATH="$work/prefix/bin:/usr/local/bin:/usr/bin:/bin" bash -euo pipefail -s -- "${@:3}" <<'END'
meson setup build source --prefix "$PWD/prefix" -Dwerror=true "$@" >/dev/null
meson install -C build >install.log || { tail -30 install.log; exit 1; }
rm -r build source
share=$PWD/prefix/share
mkdir elsewhere && cd elsewhere
podsim run scenarios/web-and-batch.yaml | grep -c 'Saved as'
podsim plot timeline -o timeline.pdf
man --warnings podsim 2>&1 >manual.txt | { ! grep .; }
grep -c 'podsim capacity size' manual.txt
source "$share/bash-completion/completions/podsim"
complete -p podsim
python3 -m json.tool "$share/podsim/scenario.schema.json" >/dev/null
"$CC" -shared -fPIC -Wall -Werror $(PKG_CONFIG_PATH=$share/pkgconfig pkg-config --cflags podsim) \
    "$share/podsim/examples/plugin/keep_gpus_free.c" -o keep_gpus_free.so
podsim compare examples/plugin/scenario.yaml --plugin keep_gpus_free.so >/dev/null
END
echo "Installed from the $1 with $2"
