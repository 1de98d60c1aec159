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
  if [[ -z $words && " $(_tokenmizer_words with-ids) " == *" ${COMP_WORDS[1]} "* ]]; then
    local id about
    while IFS=$'\t' read -r id about; do
      # 63 is the second Tab, which only lists, and so can show descriptions.
      if [[ ${COMP_TYPE-} == 63 ]]; then COMPREPLY+=("$id  $about"); else COMPREPLY+=("$id"); fi
    done < <("${_tokenmizer_program[@]}" shell-complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$2" 2>/dev/null)
    ((${#COMPREPLY[@]} == 1)) && COMPREPLY=("${COMPREPLY[0]%% *}")
  fi
}
complete -o default -F _tokenmizer_complete tokenmizer-lsp tkm

# Prints what the last background refresh left, so a prompt never waits. It keeps $? for the rest
# of the prompt.
tokenmizer_prompt() {
  local status=$? root= segment= here=$PWD
  { IFS= read -r root && IFS= read -r segment; } 2>/dev/null <"$_tokenmizer_state/$$"
  # Git Bash hands a Windows program its folders as C:/x, and keeps /c/x in $PWD.
  [[ -n $segment && $root == ?:* ]] && here=$(pwd -W 2>/dev/null)
  [[ -n $segment && $here/ == "$root"/* ]] && printf '%s ' "$segment"
  return "$status"
}

# A command that history ignores leaves an older line on top, which must not count as passed. The
# line is taken only if it ends as the command did, and if `hash` has counted a run of its program.
_tokenmizer_just_ran() {
  local line=$1 last_word=$2 hits=$3$'\n' program=${1%% *}
  [[ -n $last_word && ${line%[\"\']} == *"$last_word" ]] || return
  ! [[ $hits =~ [^$'\n']*/"$program"$'\n' && ${_tokenmizer_hits-}$'\n' == *"$BASH_REMATCH"* ]]
}

_tokenmizer_after_command() {
  local status=$1 last_word=$2 count='\#' line= hits
  hits=$(builtin hash 2>/dev/null)
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
    count=${count@P}
    if [[ $status == 0 && $count != "${_tokenmizer_count-$count}" ]]; then
      line=$(HISTTIMEFORMAT='' builtin history 1)
      line=${line#*[0-9][ *] }
      (_tokenmizer_just_ran "$line" "$last_word" "$hits") || line=
    fi
  fi
  (printf '%s' "$line" | "${_tokenmizer_program[@]}" shell-event $$ "${_tokenmizer_folder-$PWD}" "$PWD" &) >/dev/null 2>&1
  _tokenmizer_count=$count _tokenmizer_folder=$PWD _tokenmizer_hits=$hits
  return "$status"
}

if [[ $- == *i* && ${PROMPT_COMMAND[*]-} != *_tokenmizer_after_command* ]]; then
  PROMPT_COMMAND='_tokenmizer_after_command "$?" "$_"'$'\n'${PROMPT_COMMAND-}
fi
