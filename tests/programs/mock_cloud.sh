#!/bin/sh
# A cloud whose VMs are the test bed's nodes: mock_cloud.sh create|list|delete. Its state is in
# ./vms/NUMBER/. A VM is listed only LAG seconds after its creation, at NETWORK.10NUMBER.
set -eu

case $1 in
  create)
    [ ! -e sold-out ] || { echo "no capacity" >&2; exit 1; }
    for number in 1 2 3; do
      mkdir "vms/$number" 2>/dev/null || continue
      echo "$RLRUN_TAG vm-$number-$$ $RLRUN_POOL $(date +%s)" >"vms/$number/draft"
      mv "vms/$number/draft" "vms/$number/facts"
      echo "vm-$number-$$"
      exit
    done
    exit 1
    ;;
  list)
    for number in 1 2 3; do
      { read -r tag id pool born <"vms/$number/facts"; } 2>/dev/null || continue
      [ "$tag" != "$RLRUN_TAG" ] || [ $(($(date +%s) - born)) -lt "${LAG:-0}" ] ||
        echo "$id $pool ${NETWORK:-10.77.0}.10$number"
    done
    ;;
  delete)
    facts=$(grep -l " $RLRUN_VM " vms/*/facts)
    rm -r "${facts%/facts}"
    ;;
esac
