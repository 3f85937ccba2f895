#!/usr/bin/env bash
# Completion for gaso. Its commands, options and filters are read from the program itself.
_gaso() {
  local program=$1 word=$2 before=$3 choices
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$program" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
  elif [[ $before == --device ]]; then
    choices="auto cpu cuda gl"
  elif [[ $word == -* ]]; then
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -o '^  -[^ ]*' | tr , ' ')
  elif [[ ${COMP_WORDS[1]} == filters || $before == -f || $before == --filters ]]; then
    choices=$("$program" filters | cut -d ' ' -f 1)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _gaso gaso
