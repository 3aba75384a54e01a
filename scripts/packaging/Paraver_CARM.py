#!/bin/sh
# Paraver's menu starts a program of this name. It is a shell script, and hands over to carm gui.
set -eu
name=Paraver_CARM.py

# The carm that was installed beside it, else the one on PATH.
carm=$(dirname -- "$(readlink -f -- "$0")")/carm
[ -x "$carm" ] || carm=carm

usage() {
    cat <<END
Usage: $name [options] [--csv WINDOW] TRACE

Start carm gui on a Paraver trace.

  --csv FILE      a window of the trace that Paraver saved
  --mask_csv      start with the window's times, and the bursts it paints
  --color_csv     accepted; a window always colours the bursts
  -ac, --min_dur N
                  accepted, and ignored with a warning
  -d, --debug     log in detail
  -v, --version   print the version
  --NAME=VALUE    any option of carm gui, such as --gui-host=127.0.0.1
END
}

refuse() {
    printf '%s: error: %s\n' "$name" "$1" >&2
    exit 2
}

ignore() {
    printf '%s: warning: %s is ignored; %s\n' "$name" "$1" "$2" >&2
}

# Each turn takes a word from the front, and puts its translation at the back.
trace=
left=$#
while [ "$left" -gt 0 ]; do
    word=$1
    shift
    left=$((left - 1))
    case $word in
    --csv | --min_dur)
        [ "$left" -gt 0 ] || refuse "$word needs a value; see $name --help"
        word=$word=$1
        shift
        left=$((left - 1))
        ;;
    esac
    case $word in
    --csv=*) set -- "$@" "--paraver-window-csv=${word#*=}" ;;
    --mask_csv) set -- "$@" --paraver-use-semantic-window ;;
    --color_csv) ;;
    -ac) ignore -ac "each burst is plotted by itself" ;;
    --min_dur=*) ignore --min_dur "use the page's slider for the minimum duration" ;;
    -d | --debug) set -- "$@" --verbose=4 ;;
    -v | --version) exec "$carm" --version ;;
    -h | --help)
        usage
        exit
        ;;
    --*=*) set -- "$@" "$word" ;;
    -*) refuse "there is no option $word; see $name --help" ;;
    *)
        [ -z "$trace" ] || refuse "'$word' is one word too many; name one trace, and a window with --csv"
        trace=$word
        ;;
    esac
done
[ -n "$trace" ] || refuse "there is no trace to read; name it last: $name --csv WINDOW app.prv"
exec "$carm" gui "--paraver-trace=$trace" "$@"
