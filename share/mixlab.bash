# shellcheck shell=bash
# Completion for mixlab's commands, options, models and tasks. Anything else completes as a file.
_mixlab() {
    local current=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words=
    if [ "$COMP_CWORD" = 1 ]; then
        words="$("$1" --help | sed -n 's/^mixlab \([a-z]*\) .*/\1/p') --help --version"
    elif [ "$command" = help ]; then
        words="run $("$1" help | awk '/^  / && $1 != "model" && $1 != "task" { print $1 }')"
    elif [[ $current == -* ]]; then
        words=$("$1" "$command" --help 2>/dev/null | grep -o -- '--[a-z][a-z-]*')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _mixlab mixlab
