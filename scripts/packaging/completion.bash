# shellcheck shell=bash
# Completion for heapledger. Commands, options and their values come from the program's own help.

_heapledger_commands() {
  "$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# Each option of a command, as "--name" or "--name=VALUE".
_heapledger_options() {
  "$1" "$2" --help 2>/dev/null | sed -nE 's/^  (-., )?(--[a-z-]+(=[^ ]+)?).*/\2/p'
}

_heapledger() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 choices
  [[ $word == = ]] && word=
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}

  if ((COMP_CWORD == 1)); then
    choices=$(_heapledger_commands "$program")
  elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
    [[ $previous == -- ]] && mapfile -t COMPREPLY < <(compgen -c -- "$word")
    return 0
  elif [[ $word == -* ]]; then
    choices=$(_heapledger_options "$program" "${COMP_WORDS[1]}" | cut -d = -f 1)
  else # An option whose value is written a|b|c. Anything else completes as a file.
    choices=$(_heapledger_options "$program" "${COMP_WORDS[1]}" |
      awk -F = -v name="$previous" '$1 == name && gsub(/\|/, " ") { print $2 }')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _heapledger heapledger
