# Bash completion for podsim; zsh takes it after `autoload bashcompinit; bashcompinit`. It asks the program's own help.

_podsim_choices() {
    local program=$1 word=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[1]}")
    [[ ${command[0]} != capacity ]] || command+=("${COMP_WORDS[2]}")
    if ((COMP_CWORD == 1)); then
        "$program" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p' | uniq
    elif ((COMP_CWORD == 2)) && [[ ${command[0]} == capacity ]]; then
        "$program" capacity --help | sed -n 's/^  capacity \([a-z]*\) .*/\1/p'
    elif [[ $word == -* ]]; then
        "$program" help "${command[@]}" | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p'
    elif ((COMP_CWORD == 2)) && [[ ${command[0]} == plot ]]; then
        "$program" help plot | sed -n '/^Flags:/q; s/^  \([a-z][a-z-]*\)  .*/\1/p'
    fi 2>/dev/null
}

_podsim() {
    local choice
    COMPREPLY=()
    for choice in $(_podsim_choices "$1"); do
        [[ $choice != "${COMP_WORDS[COMP_CWORD]}"* ]] || COMPREPLY+=("$choice")
    done
}

complete -o default -F _podsim podsim
