# shellcheck shell=bash
# Completion for all of Berth's commands. Subcommands and options come from --help, so they are never out of date.
_berth() {
  local word=$2 previous=$3 command=("$1") name=${1##*/} choices=
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $word == = ]] && word=

  if [[ $name == berth || $name == berth-build ]]; then
    choices=$("$1" --help 2>/dev/null | sed -nE '/^(Examples|Each has)/q; s/^  ([a-z]+) +[A-Z].*/\1/p')
    if ((COMP_CWORD > 1)); then
      grep -qxFe "${COMP_WORDS[1]}" <<<"$choices" && name=${COMP_WORDS[1]} && command+=("$name")
      choices=
    fi
  fi

  if [[ $word == -* ]]; then
    choices=$("${command[@]}" --help 2>/dev/null | sed -nE 's/^ +(-[^-], *)?(--[A-Za-z-]+(,!?--[A-Za-z-]+)*).*/\2/p' | tr -d ! | tr , '\n')
  elif [[ $name == s* && ($previous == --partition || ($previous == -p && $name != sacct*)) ]]; then
    choices=$(BERTH_WAIT=1 berth sinfo -h -o %R 2>/dev/null)
  elif [[ $name == scancel || $name == why ]]; then
    choices=$(BERTH_WAIT=1 berth squeue --me -h -o %F 2>/dev/null)
  fi
  # Not compgen, which would expand the choices.
  COMPREPLY=()
  while read -r name; do
    [[ -n $name && $name == "$word"* ]] && COMPREPLY+=("$name")
  done <<<"$choices"
  return 0
}
complete -o default -F _berth "${BASH_SOURCE[0]##*/}"
