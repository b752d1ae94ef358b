#!/usr/bin/env bash
# Builds the image with no container engine and no image registry, and runs the demo in it.
# It needs root, buildah and debootstrap, and several GB in TMPDIR.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
export BUILDAH_ISOLATION=chroot
buildah() { command buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run" "$@"; }

base=$(buildah from scratch)
debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$(buildah mount "$base")" >/dev/null
buildah commit --quiet --rm "$base" localhost/base
# The build trusts the authorities that this machine trusts. The image keeps none of them.
bundle=/etc/ssl/certs/ca-certificates.crt
buildah build --build-arg BASE=localhost/base --volume "$bundle:$bundle:ro" -f deploy/image/Containerfile -t localhost/voicelr .

container=$(buildah from localhost/voicelr)
root=$(buildah mount "$container")
run() { buildah run "$container" -- "$@"; }
[ "$(run id -u)" = 10001 ]
touch "$work/before"
time run /opt/voicelr/bin/start demo

written=$(find "$root" -type f -newer "$work/before" -not -path "$root/tmp/*")
[ -z "$written" ] || { echo "Written outside /tmp: $written" >&2; exit 1; }
kernels=$(basename "$root"/tmp/kernels-*)
diff -r "$root/opt/voicelr/kernels/${kernels#kernels-}" "$root/tmp/$kernels" || { echo "The demo compiled kernels." >&2; exit 1; }
echo "The demo ran as user 10001, wrote only to /tmp, and compiled nothing. The image holds $(du -sh "$root" | cut -f1)."

for processor in $(ls "$root/opt/voicelr/kernels"); do
  echo "A worker's start with the kernels for $processor:"
  run cp -RT "/opt/voicelr/kernels/$processor" "/tmp/$processor"
  time run env NUMBA_CPU_NAME="$processor" NUMBA_CPU_FEATURES= NUMBA_CACHE_DIR="/tmp/$processor" \
    python -c 'import voicelr.services.cluster.worker as worker; worker.warm_up()'
done
