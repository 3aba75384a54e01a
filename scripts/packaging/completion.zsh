#compdef carm carmd
# zsh completion for carm and carmd. It asks the program, so it knows every command and option.

local -a program=(${~words[1]}) specs subcommands more
local name letter value choices help action spec last_option dashes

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

dashes=${words[(i)--]}
if [[ $program[2] == profile ]] && ((dashes < CURRENT)); then
    words=("${(@)words[dashes+1,-1]}")
    ((CURRENT -= dashes))
    _normal
    return
fi

last_option=${${words[1,CURRENT-1]}[(R)-*]}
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
    *...) spec+=":${value//:/\\:}:$action" ;;
    \[*) spec+="::${value//:/\\:}:$action" ;;
    *) spec+=":${value//:/\\:}:$action" ;;
    esac
    [[ $value != *... || $choices == - || $last_option != (--$name|-$letter) ]] || more=(${=choices})
    [[ $value == - ]] && specs+=("--$name$spec") || specs+=("--$name=$spec")
    [[ $letter == - ]] || specs+=("-$letter$spec")
done

# An option that takes a list goes on up to the next one.
if ((${#more})) && [[ $PREFIX != -* ]]; then
    compadd -a more
    return
fi

_carm_runs() {
    compadd -- ${(f)"$($program[1] runs --format csv 2>/dev/null |
        awk -F, 'NR == 1 { print "last" } $1 ~ /^[0-9a-f]+$/ { if ($2 !~ /^["'\'']/) print $2; print $1 }')"}
}

[[ $program[2] == (report|compare|annotate) ]] && specs+=('*:run:_carm_runs') || specs+=('*:file:_files')
_arguments $specs '--help[show the help]'
