# bash completion for carm and carmd. It asks the program, so it knows every command and option.
# shellcheck shell=bash

# Offers the lines of stdin that continue $1. compgen -W would run what a line holds.
_carm_offer() {
    local line
    while IFS= read -r line; do
        [[ $line != "$1"* ]] || COMPREPLY+=("$line")
    done
}

_carm() {
    local program=("${1/#\~/$HOME}") word=${COMP_WORDS[COMP_CWORD]} first=1 i
    local options option='' name letter value choices _
    COMPREPLY=()

    if [[ ${1##*/} != carmd ]]; then
        if ((COMP_CWORD == 1)); then
            _carm_offer "$word" < <("${program[@]}" --help 2>/dev/null | awk '/^  / { print $1 }')
            return
        fi
        program+=("${COMP_WORDS[1]}")
        first=2
    fi
    for ((i = first; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            ((i + 1 < COMP_CWORD)) || _carm_offer "$word" < <(compgen -c -- "$word")
            return
        fi
        [[ ${COMP_WORDS[i]} != -* ]] || option=${COMP_WORDS[i]}
    done
    # bash makes a word of the sign in --format=json.
    [[ $word != = ]] || word=

    options=$("${program[@]}" --list-options 2>/dev/null)
    if [[ $word == -* ]]; then
        _carm_offer "$word" < <(printf '%s\n' "$options" help | awk 'NF { print "--" $1 }')
        return
    fi
    while IFS=$'\t' read -r name letter value choices _; do
        [[ ($option == "--$name" || $option == "-$letter") && $value != - ]] || continue
        [[ ${COMP_WORDS[COMP_CWORD - 1]} == "$option" || ${COMP_WORDS[COMP_CWORD - 1]} == = ||
            $value == *... ]] || continue
        [[ $choices == - ]] || _carm_offer "$word" <<<"${choices// /$'\n'}"
        return
    done <<<"$options"
    if [[ ${program[1]:-} == report || ${program[1]:-} == compare || ${program[1]:-} == annotate ]]; then
        _carm_offer "$word" < <("${program[0]}" runs --format csv 2>/dev/null |
            awk -F, 'NR == 1 { print "last" } $1 ~ /^[0-9a-f]+$/ {
                if ($2 ~ /^[A-Za-z0-9_][A-Za-z0-9_.+-]*$/) print $2; print $1 }')
    fi
}

complete -o default -F _carm carm carmd
