#!/bin/bash
# Installs, uses, upgrades and removes the Linux build as an ordinary user with an empty home, no network and no Python.
#
#   sudo packaging/linux/try_installer.sh INSTALLER IMAGE_FOLDER [SCREENSHOT]
#
# Needs Xvfb and xdotool, and ImageMagick for the screenshot.
set -euo pipefail

if [ "${1:-}" != --as-user ]; then
    place=$(mktemp -d)
    trap 'rm -rf "$place"' EXIT
    mkdir "$place"/{home,bin,images}
    cp "$1" "$place/installer.sh"
    cp "$0" "$place/try.sh"
    find "$2" -type f | sort | awk 'NR <= 120' | xargs -d '\n' cp -t "$place/images"
    find /usr/bin/ -mindepth 1 -maxdepth 1 ! -name 'py*' ! -name 'pip*' -exec ln -s -t "$place/bin" {} +
    chmod -R a+rX "$place"
    chown nobody "$place/home"
    unshare --net setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups \
        env -i HOME="$place/home" PATH="$place/bin" LANG=C.UTF-8 bash "$place/try.sh" --as-user "$place"
    [ -z "${3:-}" ] || cp "$place/home/window.png" "$3"
    exit
fi

place=$2
cd "$HOME"
step() { printf '%4s s  %s\n' "$SECONDS" "$1"; }
within() { local end=$((SECONDS + $1)); shift; until "$@"; do [ $SECONDS -lt $end ] || return 1; sleep 0.5; done; }
field() { .local/bin/bal-desktop status study --json | sed -n "s/^  \"$1\": \([0-9]*\).*/\1/p"; }
reaches() { [ "$(field "$1")" -ge "$2" ]; }
first_answer() { xdotool key Escape sleep 0.5 key 1; sleep 1; reaches answers 1; }  # Esc skips the tour.

if command -v python3 python; then exit 1; fi
step "Installing"
sh "$place/installer.sh" --silent
.local/bin/bal-desktop doctor
.local/bin/bal-desktop new study --images "$place/images" --classes benign,malignant > /dev/null

step "Starting from the menu entry"
Xvfb -displayfd 3 -screen 0 1366x768x24 3> display 2> /dev/null &
trap 'kill $(jobs -p) 2> /dev/null' EXIT
within 20 test -s display
DISPLAY=:$(cat display)
export DISPLAY
test -f "$(sed -n 's/^Icon=//p' .local/share/applications/bal-desktop.desktop)"
eval "$(sed -n 's/^Exec=\(.*\)%f/exec \1 study/p' .local/share/applications/bal-desktop.desktop)" &
window=$!
timeout 60 xdotool search --sync --onlyvisible --name "study" windowfocus --sync

step "Labelling a batch"
within 30 first_answer
for count in $(seq 24); do xdotool key $((count % 2 + 1)); sleep 0.5; done
within 10 reaches answers 20
step "Waiting for a round"
within 120 reaches trained_on 5
! command -v import > /dev/null || import -window root window.png
if sh "$place/installer.sh" --silent 2> /dev/null; then echo "It was replaced while it ran." >&2; exit 1; fi
xdotool key ctrl+q
wait $window
.local/bin/bal-desktop export study --answers before.csv > /dev/null

step "Upgrading in place"
touch .local/opt/bal-desktop/program/stale
sh "$place/installer.sh" --silent
test ! -e .local/opt/bal-desktop/program/stale
.local/bin/bal-desktop export study --answers after.csv > /dev/null
cmp before.csv after.csv
find study -type f -exec sha256sum {} + > study.sums

step "Uninstalling"
.local/opt/bal-desktop/program/uninstall
test -z "$(find .local/opt .local/bin .local/share/applications -mindepth 1)"
sha256sum --check --quiet study.sums
step "The study is whole, with $(($(wc -l < after.csv) - 1)) answers."
