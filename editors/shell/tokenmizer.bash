# tokenmizer-lsp for bash. `shell-init` puts the program, the state folder and the words to
# complete in front of this.

command -v tkm >/dev/null || tkm() { "${_tokenmizer_program[@]}" "$@"; }

_tokenmizer_complete() {
  local words
  if ((COMP_CWORD == 1)); then
    words=$(_tokenmizer_words verbs)
  else
    words=$(_tokenmizer_words "${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}")
    [[ -z $words && $2 == -* ]] && words=$(_tokenmizer_words "${COMP_WORDS[1]}")
  fi
  COMPREPLY=($(compgen -W "$words" -- "$2"))
}
complete -o default -F _tokenmizer_complete tokenmizer-lsp tkm

# Prints what the last background refresh left, so a prompt never waits.
tokenmizer_prompt() {
  local root segment
  [[ -r $_tokenmizer_state/$$ ]] || return 0
  { IFS= read -r root && IFS= read -r segment; } <"$_tokenmizer_state/$$"
  [[ -n $segment && $PWD/ == "$root"/* ]] && printf '%s ' "$segment"
  return 0
}

_tokenmizer_after_command() {
  local status=$1 last_word=$2 count='\#' line=
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
    count=${count@P}
    if [[ $status == 0 && $count != "${_tokenmizer_count-$count}" ]]; then
      line=$(HISTTIMEFORMAT='' builtin history 1)
      line=${line#*[0-9][ *] }
      # A command that history ignores leaves an older one on top, which must not count as passed.
      [[ -n $last_word && ${line%[\"\']} == *"$last_word" ]] || line=
    fi
  fi
  (printf '%s' "$line" | "${_tokenmizer_program[@]}" shell-event $$ "${_tokenmizer_folder-$PWD}" "$PWD" &) >/dev/null 2>&1
  _tokenmizer_count=$count _tokenmizer_folder=$PWD
  return "$status"
}

if [[ $- == *i* && ${PROMPT_COMMAND[*]-} != *_tokenmizer_after_command* ]]; then
  PROMPT_COMMAND='_tokenmizer_after_command "$?" "$_"'$'\n'${PROMPT_COMMAND-}
fi
