-- What the scenarios share. A failed assert ends Neovim with status 1.

_G.notices = {}
vim.notify = function(message)
  table.insert(notices, message)
end

function _G.eventually(what, probe)
  local value
  vim.wait(1000 * tonumber(vim.env.TOKENMIZER_TEST_WAIT_S or 90), function()
    value = probe()
    return value and true or false
  end, 20)
  return assert(value, ('never happened: %s\n%s'):format(what, table.concat(notices, '\n')))
end

function _G.holds(text, part)
  assert(text:find(part, 1, true), ('%q is not in %q'):format(part, text))
end

function _G.noticed(part)
  return eventually(part, function()
    -- Neovim 0.11 prints a server's message without vim.notify.
    return (table.concat(notices, '\n') .. vim.fn.execute('messages')):find(part, 1, true)
  end)
end

--- Wait for a float, and return its text once it is closed.
function _G.float_text()
  local window = eventually('a float', function()
    return vim.iter(vim.api.nvim_list_wins()):find(function(one)
      return vim.api.nvim_win_get_config(one).relative ~= ''
    end)
  end)
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)
  vim.api.nvim_win_close(window, true)
  return table.concat(lines, '\n')
end

--- Answer the next vim.ui.select calls with the first item that holds each of these words.
function _G.choose(...)
  local wanted = { ... }
  vim.ui.select = function(items, options, on_choice)
    local word = table.remove(wanted, 1)
    on_choice(assert(vim.iter(items):find(function(item)
      return options.format_item(item):find(word, 1, true)
    end), word))
  end
end

function _G.press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'mx', false)
end

--- Wait for the current window to hold some text.
function _G.shows(part)
  eventually(part, function()
    return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), '\n'):find(part, 1, true)
  end)
end

function _G.ours()
  return vim.tbl_filter(function(one)
    return one.source == 'tokenmizer'
  end, vim.diagnostic.get(0))
end
