#!/usr/bin/env bash
# Tests a demo service against openapi.yaml: check.sh KITH [FLAGS OF SCHEMATHESIS]
set -euo pipefail
kith=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
cd "$scratch"

export KITH_API_KEY=an-api-key-for-this-check KITH_ADMIN_KEY=an-admin-key-for-this-check
touch log
RUST_LOG=info "$kith" serve --demo --listen 127.0.0.1:0 >log 2>&1 &
service=$!
trap 'kill $service; wait; rm -r "$scratch"' EXIT
until url=$(grep -m1 -o 'http://127[0-9.:]*' log); do
    kill -0 $service || { cat log; exit 1; }
    sleep 0.2
done

schemathesis --config-file "$here/schemathesis.toml" run "$here/../../openapi.yaml" \
    --url "$url" --header "Authorization: Bearer $KITH_ADMIN_KEY" "${@:2}"
