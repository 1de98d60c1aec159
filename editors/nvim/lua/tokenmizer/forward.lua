--- Tells the server what other servers and linters report.
local server = require('tokenmizer.server')

local M = {}
local QUIET_MS = 200
local waiting = {} ---@type table<integer, boolean>
local sent = {} ---@type table<string, table[]>

local function position(buffer, line, byte, encoding)
  local text = vim.api.nvim_buf_get_lines(buffer, line, line + 1, false)[1] or ''
  return { line = line, character = vim.str_utfindex(text, encoding, math.min(byte, #text), false) }
end

local function send(buffer)
  waiting[buffer] = nil
  -- An unloaded buffer loses its diagnostics although nothing was fixed.
  local client = vim.api.nvim_buf_is_loaded(buffer) and server.of(buffer)
  if not client then
    return
  end
  local diagnostics = {}
  for _, one in ipairs(vim.diagnostic.get(buffer)) do
    if one.source ~= server.name then
      table.insert(diagnostics, {
        range = {
          start = position(buffer, one.lnum, one.col, client.offset_encoding),
          ['end'] = position(buffer, one.end_lnum, one.end_col, client.offset_encoding),
        },
        severity = one.severity,
        message = one.message,
        source = one.source,
        code = one.code,
      })
    end
  end
  local uri = vim.uri_from_bufnr(buffer)
  -- Our own diagnostics raise the same event, so an unchanged list must not be sent again.
  if not vim.deep_equal(sent[client.id .. uri] or {}, diagnostics) then
    sent[client.id .. uri] = diagnostics
    client:notify('tokenmizer/didChangeDiagnostics', { uri = uri, diagnostics = diagnostics })
  end
end

function M.changed(buffer)
  if not waiting[buffer] then
    waiting[buffer] = true
    vim.defer_fn(function()
      send(buffer)
    end, QUIET_MS)
  end
end

return M
