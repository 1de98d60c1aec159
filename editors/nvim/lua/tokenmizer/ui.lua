--- Floats, pickers, keys and messages.
local M = {
  root = nil, ---@type string? The project of the latest answer.
}
local MAX_WIDTH = 100
local float ---@type integer?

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

--- vim.ui.select, which says `nothing` when there is nothing to choose from.
function M.select(items, prompt, format, on_choice, nothing)
  if #items == 0 then
    return vim.notify(nothing)
  end
  vim.ui.select(items, { prompt = prompt, format_item = format }, function(item)
    return item and on_choice(item)
  end)
end

--- A read-only buffer that goes when it is hidden.
function M.scratch(lines, filetype)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].modeline = false
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.tbl_map(function(line)
    return (line:gsub('\n', ' '))
  end, lines))
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].filetype = filetype or ''
  vim.b[buffer].tokenmizer_root = M.root
  return buffer
end

--- Wrap a window's text as prose, and mark labels such as `Why:`.
function M.for_reading(window)
  local options = vim.wo[window][0]
  options.wrap, options.linebreak, options.number, options.relativenumber = true, true, false, false
  options.breakindent, options.breakindentopt = true, 'shift:2'
  vim.fn.clearmatches(window)
  if vim.bo[vim.api.nvim_win_get_buf(window)].filetype == 'tokenmizer' then
    vim.fn.matchadd('Identifier', [[^\u[a-z ]\{2,16}:]], 10, -1, { window = window })
  end
end

--- Map each `{ key, label, action }` in a buffer, and return their legend.
--- An action is given the cursor's row, or with `visual`, the first and last rows selected.
function M.map(buffer, keys)
  local legend = {}
  for _, key in ipairs(keys) do
    vim.keymap.set(key.visual and { 'n', 'x' } or 'n', key[1], function()
      local one, other = vim.fn.line('.'), vim.fn.line('v')
      if vim.fn.mode() ~= 'n' then
        vim.cmd('normal! \27')
      end
      key[3](math.min(one, other), math.max(one, other))
    end, { buffer = buffer, nowait = true, desc = 'tokenmizer: ' .. key[2] })
    table.insert(legend, key[1]:gsub('<CR>', 'Enter') .. ' ' .. key[2])
  end
  return ' ' .. table.concat(legend, ' · ') .. ' '
end

function M.close_float()
  if float and vim.api.nvim_win_is_valid(float) then
    vim.api.nvim_win_close(float, true)
  end
end

--- Show read-only text in place of the last float. `q` closes it and `Y` yanks all of it.
---@param options? { filetype?: string, keys?: table[], cursorline?: boolean }
function M.float(title, text, options)
  options = options or {}
  M.close_float()
  local lines = vim.split(text, '\n', { trimempty = true })
  local buffer = M.scratch(lines, options.filetype or 'tokenmizer')
  local keys = vim.list_extend(options.keys or {}, { { 'Y', 'yank', function() M.yank(text) end }, { 'q', 'close', M.close_float } })
  local legend = M.map(buffer, keys)
  M.map(buffer, { { '<Esc>', 'close', M.close_float } })

  local widest = vim.iter(lines):map(vim.api.nvim_strwidth):fold(vim.api.nvim_strwidth(legend), math.max)
  local width = math.max(1, math.min(widest + 1, MAX_WIDTH, vim.o.columns - 6))
  local place = { relative = 'editor', row = 0, col = math.floor((vim.o.columns - width - 2) / 2) }
  float = vim.api.nvim_open_win(buffer, true, vim.tbl_extend('error', place, {
    width = width,
    height = 1,
    style = 'minimal',
    border = 'rounded',
    title = ' ' .. title .. ' ',
    footer = legend,
    footer_pos = 'right',
  }))
  M.for_reading(float)
  local shown = vim.wo[float][0]
  shown.conceallevel, shown.concealcursor = options.filetype and 2 or 0, 'n'
  shown.cursorline = options.cursorline or false
  place.height = math.max(1, math.min(vim.api.nvim_win_text_height(float, {}).all, vim.o.lines - 6))
  place.row = math.floor((vim.o.lines - place.height - 3) / 2)
  vim.api.nvim_win_set_config(float, place)
end

return M
