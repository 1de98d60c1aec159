# tokenmizer-lsp for zsh. `shell-init` puts the program, the state folder and the words to
# complete in front of this.

command -v tkm >/dev/null || tkm() { "${_tokenmizer_program[@]}" "$@" }

_tokenmizer_complete() {
  local found
  if (( CURRENT == 2 )); then
    found=$(_tokenmizer_words verbs)
  else
    found=$(_tokenmizer_words "${words[2]}:${words[CURRENT - 1]}")
    [[ -z $found && $PREFIX == -* ]] && found=$(_tokenmizer_words "${words[2]}")
  fi
  if [[ -z $found && " $(_tokenmizer_words with-ids) " == *" $words[2] "* ]]; then
    local -a rows=(${(f)"$("${_tokenmizer_program[@]}" shell-complete "${(@Q)words[2,CURRENT - 1]}" "$PREFIX" 2>/dev/null)"})
    local -a shown=("${(@)rows/$'\t'/  }")
    (( $#rows )) && compadd -V ids -l -d shown -- "${(@)rows%%$'\t'*}" && return
  fi
  compadd -- ${=found} || _files
}
(( $+functions[compdef] )) && compdef _tokenmizer_complete tokenmizer-lsp tkm

# Prints what the last background refresh left, so a prompt never waits.
tokenmizer_prompt() {
  local root segment
  [[ -r $_tokenmizer_state/$$ ]] || return 0
  { IFS= read -r root && IFS= read -r segment } <"$_tokenmizer_state/$$"
  [[ -n $segment && $PWD/ == "$root"/* ]] && printf '%s ' "$segment"
  return 0
}

_tokenmizer_before_command() {
  typeset -g _tokenmizer_line=$3 _tokenmizer_folder=$PWD
}

_tokenmizer_after_command() {
  (( $? == 0 )) || typeset -g _tokenmizer_line=
  (print -rn -- "${_tokenmizer_line-}" | "${_tokenmizer_program[@]}" shell-event $$ "${_tokenmizer_folder-$PWD}" "$PWD" &!) >/dev/null 2>&1
  typeset -g _tokenmizer_line=
}

autoload -Uz add-zsh-hook
add-zsh-hook preexec _tokenmizer_before_command
add-zsh-hook precmd _tokenmizer_after_command
