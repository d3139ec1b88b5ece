#!/bin/sh
# Fixes two bugs with `tipstaff solve`, in a scratch folder. The agents are scripts, so it needs no key and no money.
set -eu
example=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TIPSTAFF_HOME="$scratch/home"

cp -R "$example/project" "$scratch/project"
cd "$scratch/project"
git init --quiet

tipstaff solve "fix the shop's prices" --budget 1 --config "$example/agents.toml" \
    --check "python3 check.py total" --check "python3 check.py discount"

echo
git --no-pager log --patch --format='%s (%b)' --branches='tipstaff/*' --min-parents=1
