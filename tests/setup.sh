# The set-up that the project's scripts share. Source it from bash, set OFFLINE=1 to use only what
# is installed, then call the functions in the order below.
# All that it makes is under build/. PYTHON and CC choose the interpreter and the C compiler.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$ROOT/build
PYTHON=${PYTHON:-python3}
JOBS=$(nproc)
OFFLINE=

say() { printf '== %s\n' "$*"; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 2
}

has() { command -v "$1" >/dev/null; }

# The comment at the top of the calling script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# Installs the requirements that no earlier run has.
install() {
    [[ $OFFLINE ]] && return
    local record=$VIRTUAL_ENV/installed.txt requirement missing=()
    for requirement; do
        grep -qsxF -- "$requirement" "$record" || missing+=("$requirement")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    "$PYTHON" -m pip install --quiet --no-compile --disable-pip-version-check "${missing[@]}" ||
        die "pip failed; --offline uses the packages that are installed already"
    printf '%s\n' "${missing[@]}" >>"$record"
    hash -r
}

# One requirement a line, of the given extras in pyproject.toml, or with none of hotkiln itself.
requirements() {
    "$PYTHON" - "$ROOT/pyproject.toml" "$@" <<'END'
import importlib, sys
toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
with open(sys.argv[1], "rb") as file:
    project = toml.load(file)["project"]
for group in [project["optional-dependencies"][e] for e in sys.argv[2:]] or [project["dependencies"]]:
    print(*group, sep="\n")
END
}

has_recent_cmake() {
    has cmake && [[ $(cmake --version) =~ ([0-9]+)\.([0-9]+) ]] &&
        ((BASH_REMATCH[1] * 100 + BASH_REMATCH[2] >= 322))
}

enter_environment() {
    export VIRTUAL_ENV=$BUILD/env
    if ! [[ -f $VIRTUAL_ENV/installed.txt && -x $VIRTUAL_ENV/bin/python ]]; then
        say "making a Python environment in $VIRTUAL_ENV"
        "$PYTHON" -m venv --clear "$VIRTUAL_ENV" ||
            die "$PYTHON cannot make an environment; on Debian or Ubuntu, install python3-venv"
    fi
    export PATH=$VIRTUAL_ENV/bin:$PATH
    PYTHON=$VIRTUAL_ENV/bin/python
}

# set_up_environment [EXTRA...]: afterwards $PYTHON has hotkiln's requirements and those of the
# extras, and CMake is on the PATH.
set_up_environment() {
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        die "Python 3.10 or later is needed; PYTHON=path chooses one"
    [[ -f $("$PYTHON" -c 'import sysconfig as s; print(s.get_path("include"))')/Python.h ]] ||
        die "$PYTHON has no C headers; on Debian or Ubuntu, install python3-dev"
    if [[ $OFFLINE ]]; then
        PYTHON=$("$PYTHON" -c 'import sys; print(sys.executable)')
        export PATH=$PATH:${PYTHON%/*}
        "$PYTHON" -c 'import cffi, numpy' || die "--offline needs cffi and NumPy in $PYTHON"
        has_recent_cmake || die "--offline needs CMake 3.22 or later"
        return
    fi
    enter_environment
    "$PYTHON" -c 'import tomllib' 2>/dev/null || install tomli
    local wanted
    mapfile -t wanted < <(requirements && { (($# == 0)) || requirements "$@"; })
    has_recent_cmake || wanted+=("cmake>=3.22")
    has ninja || wanted+=(ninja)
    install "${wanted[@]}"
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# configure NAME [CMAKE_OPTION...]: prepares build/NAME.
configure() {
    local folder=$BUILD/$1 generator=()
    shift
    [[ ! -f $folder/CMakeCache.txt ]] && has ninja && generator=(-GNinja)
    quietly cmake -S "$ROOT" -B "$folder" "${generator[@]}" -DPython_EXECUTABLE="$PYTHON" "$@"
}

# build NAME [TARGET...]: builds what `configure NAME` prepared.
build() {
    local folder=$BUILD/$1
    shift
    say "building ${*:-everything} in $folder"
    quietly cmake --build "$folder" --parallel "$JOBS" --target "${@:-all}"
}

ask_hotkiln() { "$PYTHON" -W ignore::RuntimeWarning -c "import hotkiln as hk; $1"; }

# build_package NAME [CMAKE_OPTION...]: builds the Python package in build/NAME and puts it on
# PYTHONPATH. Sets DEVICE to the default device's id, such as gpu:0, and exports it for C programs.
build_package() {
    configure "$@" -DHOTKILN_PYTHON=ON && build "$1" hotkiln_python || die "the build failed"
    "$PYTHON" -m compileall -q "$BUILD/$1/python" # as pip does, or start-up times would be off
    export PYTHONPATH=$BUILD/$1/python${PYTHONPATH:+:$PYTHONPATH}
    DEVICE=$(ask_hotkiln 'print(hk.Device().id)') ||
        die "the default device cannot be used; HOTKILN_DEVICE=cpu chooses the CPU device"
    export HOTKILN_DEVICE=$DEVICE
}

# set_up_compiler [--headers]: installs NVRTC, and with --headers CUDA's headers, unless found.
set_up_compiler() {
    local probe='__global__ void probe() {}' header extra wheels
    if [[ ${1:-} == --headers ]]; then
        for header in cuda_fp16.h crt/mma.h cooperative_groups.h cub/cub.cuh curand_kernel.h; do
            probe+="\n#if !__has_include(<$header>)\n#error $header is missing\n#endif"
        done
    fi
    ask_hotkiln "hk.Module('$probe')" 2>/dev/null && return
    if [[ $OFFLINE ]]; then
        ask_hotkiln "hk.Module('__global__ void probe() {}')" || die "--offline needs NVRTC"
        say "CUDA's headers were not found, so the tests marked cuda_headers will fail"
        return
    fi
    # CUDA 13 needs a driver of its own generation, and dropped the GPUs before Turing.
    extra=$(ask_hotkiln 'd = hk.Device()
print("cu12" if d.kind == "gpu" and (d.driver_version < 13000 or d.sm < 75) else "cu13")')
    wheels=$(requirements "$extra")
    [[ ${1:-} == --headers ]] || wheels=${wheels/\[*\]/[nvrtc]}
    install "$wheels"
    ask_hotkiln "hk.Module('$probe')" || die "NVRTC is installed, but cannot be used"
}
