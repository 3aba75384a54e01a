# Turns a command's --help into a man page. A second file follows the page of carm as it is.
#
# Usage: awk -v page=NAME -v version=VERSION -v summary=TEXT -f manual.awk HELP TAIL

function escaped(text,    result, i, c) {
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        result = result (c in escapes ? escapes[c] : c)
    }
    return "\\&" result
}

function section(title) {
    if (title != current)
        print ".SH " title
    current = title
}

# An option's names, with its value's, end at a wide gap or where lower case begins.
function print_option(line,    names, value) {
    match(line, /^(-., )?--[a-z0-9-]+/)
    names = substr(line, 1, RLENGTH)
    line = substr(line, RLENGTH + 1)
    if (match(line, /^( [][A-Z0-9.:|_-]+)+ /)) {
        value = " \\fI" escaped(substr(line, 2, RLENGTH - 2)) "\\fR"
        line = substr(line, RLENGTH)
    }
    print ".TP\n\\fB" escaped(names) "\\fR" value
    print_help(line)
}

# A line such as "papi: hardware counters" is an item of a list.
function print_help(line) {
    sub(/^ +/, "", line)
    if (line ~ /^[a-z0-9_]+( \([a-z ]+\))?: / && in_list)
        print ".br"
    in_list = line ~ /^[a-z0-9_]+( \([a-z ]+\))?: /
    print escaped(line)
}

BEGIN {
    escapes["\\"] = "\\e"
    escapes["-"] = "\\-"
    escapes["'"] = "\\(aq"
    escapes["~"] = "\\(ti"
    printf ".TH %s 1 \"\" \"carm %s\" \"User Commands\"\n.nr HY 0\n.nh\n.ad l\n", toupper(page), version
    section("NAME")
    print page " \\- " summary
}

FNR != NR {
    if (page == "carm")
        print
    next
}

sub(/^Usage: /, "") {
    section("SYNOPSIS")
    print escaped($0)
    getline
    section("DESCRIPTION")
    next
}

/^  -/ {
    section("OPTIONS")
    in_list = 0
    print_option(substr($0, 3))
    next
}

page == "carm" && /^  [a-z]/ {
    section("COMMANDS")
    print ".TP\n.BR carm\\-" $1 " (1)"
    $1 = ""
    print_help($0)
    next
}

current == "OPTIONS" && /^   / { print_help($0); next }
/^Options:$/ { next }
/^$/ { is_new_paragraph = 1; next }

{
    if (is_new_paragraph)
        print ".PP"
    else if (/^ /)
        print ".br"
    is_new_paragraph = 0
    print escaped($0)
}

END {
    section("SEE ALSO")
    if (page != "carm")
        print ".BR carm (1),\nwhich also lists the files and exit statuses."
    print "The full manual is in\n.IR share/doc/carm ,\nbeside this page\\(aqs\n.IR share/man ."
}
