#!/usr/bin/env bash
# For the tests of docs/guides. Each sets up what its guide takes for granted, follows it, and looks at the outcome.
. "$(dirname "${BASH_SOURCE[0]}")/../daemons/lib.sh"

# Runs the commands of the guide that has this script's name. Their output is also in the file `shown`.
follow_guide() {
  awk '/^```/ { runs = $0 == "```sh"; next } runs' "$here/../../docs/guides/${script##*/}.md" >guide.sh
  bash -euxo pipefail guide.sh | tee shown
}
