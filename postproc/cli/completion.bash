# Bash completion for memwatch. Commands, options and their choices are read from --help.
# shellcheck shell=bash

# _memwatch_offer WORD COMPGEN_OPTION...
_memwatch_offer() {
    mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

# _memwatch_option_line HELP FLAG: prints the flag's line, if it takes a value.
_memwatch_option_line() {
    [[ $2 =~ ^--?[a-z][a-z-]*$ ]] && grep -E -e "^  $2, --[a-z-]+=" -e "^  (-., )?$2=" <<<"$1"
}

# An option's choices are its description, where that is a list such as "a (default), b or c".
_memwatch_choices() {
    sed -E 's/^[^=]*=[^ ]* +//; s/ \(default\)//; s/,? or /, /' <<<"$1" | grep -oE '^([a-z]+, )+([a-z]+$)?' | tr -d ,
}

# Where nothing is offered, bash completes file names.
_memwatch() {
    local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]}
    local help line i
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
        help=$("$program" --help 2>/dev/null | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p')
        _memwatch_offer "$word" -W "$help --help --version"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        [[ ${COMP_WORDS[1]} != record || $flag != -- || $word == */* ]] || _memwatch_offer "$word" -c
        return
    done

    # Bash splits --flag=value into three words.
    [[ $word != = ]] || word=
    [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}
    help=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null)
    if line=$(_memwatch_option_line "$help" "$flag"); then
        _memwatch_offer "$word" -W "$(_memwatch_choices "$line")"
    elif [[ $word == -* ]]; then
        _memwatch_offer "$word" -W "$(sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")"
    fi
}

complete -o default -F _memwatch memwatch
