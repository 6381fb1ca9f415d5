# Bash completion for usqlc. The two tables are filled from `usqlc --help` when it is installed.
# Where nothing is offered, the shell completes a path.

_usqlc() {
  local -A commands=()
  local -A flags=()
  local command=usqlc current=${COMP_WORDS[COMP_CWORD]} word choices
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ -n $word && " ${commands[$command]-} " == *" $word "* ]]; then command+=" $word"; fi
  done
  choices=${commands[$command]-}
  if [[ $current == -* ]]; then choices=${flags[$command]-}; fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _usqlc usqlc
