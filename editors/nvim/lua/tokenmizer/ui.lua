--- Floats, yanks and messages.
local M = {
  root = nil, ---@type string? The project of the latest answer.
}
local MAX_WIDTH = 100

function M.warn(message)
  vim.notify('tokenmizer: ' .. message, vim.log.levels.WARN)
end

function M.tell(result)
  vim.notify(result.text)
end

function M.yank(text)
  vim.fn.setreg('"', text)
  if vim.fn.has('clipboard') == 1 then
    vim.fn.setreg('+', text)
  end
  vim.notify(('tokenmizer: yanked %d lines'):format(#vim.split(text, '\n')))
end

--- Show read-only text. `q` closes the float and `Y` yanks all of it.
function M.float(title, text, filetype)
  local lines = vim.split(text, '\n', { trimempty = true })
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].modeline = false
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].filetype = filetype or 'tokenmizer'
  vim.b[buffer].tokenmizer_root = M.root

  local widest = vim.iter(lines):map(vim.fn.strdisplaywidth):fold(30, math.max)
  local width = math.max(1, math.min(widest + 1, MAX_WIDTH, vim.o.columns - 6))
  local place = { relative = 'editor', row = 0, col = math.floor((vim.o.columns - width - 2) / 2) }
  local window = vim.api.nvim_open_win(buffer, true, {
    relative = 'editor',
    row = 0,
    col = place.col,
    width = width,
    height = 1,
    style = 'minimal',
    border = 'rounded',
    title = ' ' .. title .. ' ',
    footer = ' q close · Y yank ',
    footer_pos = 'right',
  })
  vim.wo[window].wrap, vim.wo[window].linebreak = true, true
  vim.wo[window].breakindent, vim.wo[window].breakindentopt = true, 'shift:2'
  vim.wo[window].conceallevel, vim.wo[window].concealcursor = filetype and 2 or 0, 'n'
  place.height = math.max(1, math.min(vim.api.nvim_win_text_height(window, {}).all, vim.o.lines - 6))
  place.row = math.floor((vim.o.lines - place.height - 3) / 2)
  vim.api.nvim_win_set_config(window, place)
  if not filetype then
    vim.fn.matchadd('Title', [[^\u[a-z ]\{2,16}:]], 10, -1, { window = window })
  end

  for _, key in ipairs({ 'q', '<Esc>' }) do
    vim.keymap.set('n', key, '<Cmd>close<CR>', { buffer = buffer, nowait = true })
  end
  vim.keymap.set('n', 'Y', function()
    M.yank(text)
  end, { buffer = buffer })
end

return M
