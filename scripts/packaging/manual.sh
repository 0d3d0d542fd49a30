#!/usr/bin/env bash
# usage: manual.sh HEAPLEDGER OUTPUT
# Writes the man page from the program's own help, so that the two cannot differ.
set -euo pipefail
export LC_ALL=C
heapledger=$1
output=$2

# Help text becomes roff: a heading is bold, an option or command is a tagged paragraph, other
# indented lines stay as they are, and the rest is prose.
to_roff() {
  sed -E 's/\\/\\e/g; s/-/\\-/g; s/^[.'\'']/\\\&&/' | awk '
    function end_verbatim() { if (verbatim) print ".fi\n.RE"; verbatim = 0 }
    /^$/ { end_verbatim(); listing = 0; print ".PP"; next }
    /^[A-Z][A-Za-z ]*:$/ { end_verbatim(); listing = /(Options|Commands):/; print ".B " $0; next }
    listing && /^   / { sub(/^ +/, ""); print; next }
    listing && /^  / {
      sub(/^ +/, "")
      if (!match($0, /  +/)) match($0, / |$/)
      print ".TP\n\\fB" substr($0, 1, RSTART - 1) "\\fR\n" substr($0, RSTART + RLENGTH)
      next
    }
    /^  / { if (!verbatim) print ".RS\n.nf"; verbatim = 1; print substr($0, 3); next }
    { end_verbatim(); print }
    END { end_verbatim() }'
}

{
  echo ".TH HEAPLEDGER 1 \"\" \"$("$heapledger" --version)\""
  echo '.SH NAME'
  echo 'heapledger \- trace the heap, and explain leaks, resident memory and who owns it'
  echo '.SH DESCRIPTION'
  "$heapledger" --help | to_roff
  # shellcheck source=scripts/packaging/completion.bash
  source "$(dirname "$0")/completion.bash"
  for command in $(_heapledger_commands "$heapledger"); do
    echo ".SH ${command^^}"
    "$heapledger" "$command" --help | sed '/^Help Options:/,/^$/d' | to_roff
  done
  echo '.SH EXIT STATUS'
  echo '0 when done, 1 when a check fails, and 2 for bad usage or input.'
  echo "record has the program's status, or 125 to 127 if it could not start it."
  echo '.SH SEE ALSO'
  echo 'The manual, from share/doc/heapledger/README.md under the installation prefix.'
} >"$output"
