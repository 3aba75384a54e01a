# Types a command line and a Tab into an interactive zsh, and prints what the line becomes.
#
# Usage: zsh -f complete.zsh FUNCTIONS_FOLDER LINE
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell "fpath=(${(q)1} \$fpath); autoload -U compinit; compinit -u -D; bindkey -e"
zpty -w shell 'show() { print -r -- "<""line>$BUFFER<""end>" }; zle -N show; bindkey "^T" show; PS1="rea""dy>"'
zpty -r shell seen '*ready>*'
zpty -w -n shell "$2"$'\t\C-T'
zpty -r shell seen '*<end>*'
zpty -d shell
print -r -- "${${seen##*<line>}%%<end>*}"
