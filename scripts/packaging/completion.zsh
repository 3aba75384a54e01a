#compdef carm carmd
# zsh completion for carm and carmd. It asks the program, so it knows every command and option.

local -a program=(${~words[1]}) specs subcommands
local name letter value choices help action spec

if [[ ${words[1]:t} != carmd ]]; then
    if ((CURRENT == 2)); then
        subcommands=(${(f)"$($program --help 2>/dev/null | sed -n 's/^  \([^ ]*\)  */\1:/p')"})
        _describe command subcommands
        return
    fi
    program+=($words[2])
    shift words
    ((CURRENT--))
fi

$program --list-options 2>/dev/null | while IFS=$'\t' read -r name letter value choices help; do
    case $choices:$value in
    -:*DIR*) action='_files -/' ;;
    -:*FILE*) action=_files ;;
    -:*) action=' ' ;;
    *) action="($choices)" ;;
    esac
    spec="[${help//(#m)[][\\]/\\$MATCH}]"
    case $value in
    -) ;;
    *...) spec+=":*-*:${value//:/\\:}:$action" ;;
    \[*) spec+="::${value//:/\\:}:$action" ;;
    *) spec+=":${value//:/\\:}:$action" ;;
    esac
    [[ $value == - ]] && specs+=("--$name$spec") || specs+=("--$name=$spec")
    [[ $letter == - ]] || specs+=("-$letter$spec")
done

_carm_runs() {
    compadd -- ${(f)"$($program[1] runs --format csv 2>/dev/null |
        awk -F, 'NR == 1 { print "last" } $1 ~ /^[0-9a-f]+$/ { if ($2 !~ /^["'\'']/) print $2; print $1 }')"}
}

case $program[2] in
profile)
    if ((${words[(i)--]} < CURRENT)); then
        ((CURRENT -= ${words[(i)--]}))
        shift ${words[(i)--]} words
        _normal
        return
    fi
    ;;
report | compare) specs+=('*:run:_carm_runs') ;;
*) specs+=('*:file:_files') ;;
esac
_arguments $specs '--help[show the help]'
