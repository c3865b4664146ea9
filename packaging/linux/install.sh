#!/bin/sh
# Installs BAL Desktop @VERSION@ for this user. It needs no network and no administrator. The program follows this script.
set -eu
prefix=$HOME/.local/opt/bal-desktop
data=${XDG_DATA_HOME:-$HOME/.local/share}
silent=

fail() { printf 'BAL Desktop was not installed: %s\n' "$1" >&2; exit 1; }
say() { [ -n "$silent" ] || printf '%s\n' "$1"; }
payload() { tail -n +@FIRST_LINE@ "$0"; }

while [ $# -gt 0 ]; do
    case $1 in
        --silent) silent=yes ;;
        --prefix) prefix=${2:?--prefix needs a folder}; shift ;;
        *) printf 'Usage: sh %s [--silent] [--prefix FOLDER]\n' "$0"; [ "$1" = --help ]; exit ;;
    esac
    shift
done
prefix=$(realpath -m -- "$prefix")
# A menu entry could not start it from there.
case $prefix in *[\"\`\$\\%]*) fail 'choose a folder without " ` $ \ or % in its path (--prefix).' ;; esac
program=$prefix/program

[ "$(uname -m)" = x86_64 ] || fail "it needs a 64-bit Intel or AMD processor."
glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || glibc=2.0
[ "${glibc#*2.}" -ge 34 ] || fail "it needs glibc 2.34, as in Ubuntu 22.04, Debian 12 or RHEL 9."
command -v xz >/dev/null || fail "it needs the program xz."
[ ! -e "$program" ] || [ -e "$program/licences/NOTICE.txt" ] || fail "$program holds something else."
if [ -e "$program" ]; then
    [ -z "$(find "$program" -name study.sqlite)" ] || fail "a study lies inside $program. Move it out first."
    for process in /proc/[0-9]*; do
        case $(readlink "$process/exe" 2>/dev/null) in "$program"/*) fail "it is running. Close it first." ;; esac
    done
fi
if [ -z "$silent" ] && [ -t 0 ]; then
    printf 'Install BAL Desktop @VERSION@ (@MEGABYTES@ MB) in %s? Studies are not touched. [Y/n] ' "$prefix"
    read -r reply
    case $reply in [nN]*) exit 1 ;; esac
fi

say "Unpacking…"
[ "$(payload | sha256sum)" = "@SHA256@  -" ] || fail "this file is damaged. Copy it again."
mkdir -p "$prefix"
scratch=$(mktemp -d "$prefix/.installing-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
draft=$scratch/new
mkdir -p "$draft" "$data/applications" "$HOME/.local/bin"
payload | xz --decompress --threads=0 | tar -x -C "$draft" || fail "it needs @MEGABYTES@ MB of free space in $prefix."
say "Preparing the first start…"
"$draft/bin/python" -I -c 'import timm, bal_desktop.cli, bal_desktop.training.trainer, bal_desktop.gui.app.workspace' ||
    fail "it cannot start here. It needs a desktop with OpenGL, fontconfig and D-Bus."
# The version before stays until this one is whole and starts.
[ ! -e "$program" ] || mv "$program" "$scratch/old"
mv "$draft" "$program"

ln -sf "$program/bal-desktop" "$HOME/.local/bin/bal-desktop"
cat > "$data/applications/bal-desktop.desktop" <<ENTRY
[Desktop Entry]
Type=Application
Name=BAL Desktop
Comment=Label dermoscopy images while a model learns
Exec="$program/bal-desktop" %f
Icon=$(echo "$program"/lib/python3.??/site-packages/bal_desktop/resources/icon.svg)
Terminal=false
Categories=Science;MedicalSoftware;
StartupWMClass=BAL Desktop
ENTRY

say "BAL Desktop is in the applications menu. To remove it, run $program/uninstall"
exit 0
