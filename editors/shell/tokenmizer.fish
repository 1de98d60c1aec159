# tokenmizer-lsp for fish. `shell-init` puts the program, the state folder and the completions in
# front of this.

if not type -q tkm
    function tkm --wraps tokenmizer-lsp --description 'tokenmizer-lsp'
        $_tokenmizer_program $argv
    end
end

function _tokenmizer_ids
    set --local typed (commandline --current-token --cut-at-cursor)
    set --local before (commandline --current-process --tokenize --cut-at-cursor)
    $_tokenmizer_program shell-complete $before[2..] (string split --max 1 = -- "$typed") 2>/dev/null
end

# Prints what the last background refresh left, so a prompt never waits.
function tokenmizer_prompt
    test -r $_tokenmizer_state/$fish_pid; or return 0
    read --line --local root segment <$_tokenmizer_state/$fish_pid
    if test -n "$segment"; and test (string sub --length (string length -- "$root/") -- "$PWD/") = "$root/"
        printf '%s ' $segment
    end
    return 0
end

function _tokenmizer_before_command --on-event fish_preexec
    set -g _tokenmizer_folder $PWD
end

function _tokenmizer_after_command --on-event fish_postexec
    test $status -eq 0; and set -g _tokenmizer_line $argv[1]
end

function _tokenmizer_refresh --on-event fish_prompt
    set -q _tokenmizer_folder; or set -g _tokenmizer_folder $PWD
    # sh starts the job, so that it is none of this shell's and leaves $last_pid alone.
    printf '%s' "$_tokenmizer_line" | sh -c 'exec 3<&0; "$@" <&3 >/dev/null 2>&1 &' sh \
        $_tokenmizer_program shell-event $fish_pid $_tokenmizer_folder $PWD
    set -g _tokenmizer_line ''
end
