# Completes rlrun's commands, flags, clusters, actors and methods.
# shellcheck shell=bash

_rlrun() {
  local word words=("${COMP_WORDS[@]:1:COMP_CWORD}")
  COMPREPLY=()
  # Names come from users' programs, so they are quoted, and never given to compgen to expand.
  while IFS= read -r word; do
    COMPREPLY+=("$(printf %q "$word")")
  done < <("${COMP_WORDS[0]}" complete "${words[@]//\\/}" 2>/dev/null)
}

complete -o default -F _rlrun rlrun
