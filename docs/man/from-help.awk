# Turns the output of `memwatch COMMAND --help` into scdoc's markup.

function escaped(text) {
    gsub(/[\\*_]/, "\\\\&", text)
    return text ~ /^[-.#|:[]/ ? "\\" text : text
}

function section(name) {
    printf "\n# %s\n\n", name
}

/^(Usage|Help Options|Application Options|Examples):$/ {
    part = $1
    next
}

!NF {
    part = part == "Usage:" ? "summary" : part == "Examples:" ? "remarks" : part
    if (part == "remarks")
        remarks = remarks "\n"
    next
}

part == "Usage:" {
    sub(/^ *memwatch [a-z]+ \[OPTION[^]]*\] */, "")
    operands = escaped($0)
}

part == "summary" {
    summary = escaped(tolower(substr($0, 1, 1)) substr($0, 2))
}

part == "Help" || part == "Application" {
    match($0, /--[^ ]+/)
    flags = substr($0, 3, RSTART + RLENGTH - 3)
    meaning = substr($0, RSTART + RLENGTH)
    sub(/^ +/, "", meaning)
    options = options "*" flags "*\n\t" escaped(meaning) "\n\n"
}

part == "Examples:" {
    line = substr($0, 3)
    gsub(/\\/, "&&", line)
    examples = examples line "\n"
}

part == "remarks" {
    sub(/^ +/, "")
    remarks = remarks escaped($0) "\n"
}

END {
    print "memwatch-" command "(1)"
    section("NAME")
    print "memwatch-" command " - " summary
    section("SYNOPSIS")
    print "*memwatch " command "* [_options_] " operands
    if (remarks ~ /[^\n]/) {
        section("DESCRIPTION")
        printf "%s", remarks
    }
    section("OPTIONS")
    printf "%s", options
    section("EXAMPLES")
    printf "```\n%s```\n", examples
    section("SEE ALSO")
    print "*memwatch*(1)"
}
