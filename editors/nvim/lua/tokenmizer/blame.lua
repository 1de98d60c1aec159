--- The note at the end of the current line, and a whole file annotated by change.
local config = require('tokenmizer.config')
local server = require('tokenmizer.server')
local text = require('tokenmizer.text')

local M = {}
local NOTE = vim.api.nvim_create_namespace('tokenmizer.note')
local MARGIN = vim.api.nvim_create_namespace('tokenmizer.margin')
local PAUSE_MS, NOTE_COLUMNS, MARGIN_COLUMNS = 200, 72, 40
local COLOURS = { 'DiagnosticInfo', 'DiagnosticWarn', 'DiagnosticOk', 'Special', 'Comment' }

vim.api.nvim_set_hl(0, 'TokenmizerNote', { link = 'NonText', default = true })

local timer = assert(vim.uv.new_timer())
local toggled ---@type boolean? Overrides the option `line_note`.
local known = {} ---@type table<integer, { tick: integer, blame: table? }>
local annotated = {} ---@type table<integer, { wrap: boolean }>

local function note_wanted()
  return toggled or (toggled == nil and config.get().line_note)
end

local function change_of(blame, range)
  for number, change in ipairs(blame.changes) do
    if change.id == range.change then
      return change, number
    end
  end
end

local function draw_note(buffer, blame)
  local line = vim.fn.line('.') - 1
  local range = vim.iter(blame.ranges):find(function(one)
    return one.start <= line and line <= one['end']
  end)
  if range and vim.fn.mode() == 'n' and vim.api.nvim_get_current_line():find('%S') then
    local change = change_of(blame, range)
    local note = ('  %s · %s'):format(text.clip(change.title, NOTE_COLUMNS), text.source(change))
    -- The priority puts it after a diagnostic's text.
    local mark = { id = 1, virt_text = { { note, 'TokenmizerNote' } }, hl_mode = 'combine', priority = 5000 }
    vim.api.nvim_buf_set_extmark(buffer, NOTE, line, 0, mark)
  end
end

--- Each change has a colour, and its title on the first line of each run of its lines.
local function draw_margin(buffer, blame)
  local cells, above = {}, nil
  for _, range in ipairs(blame.ranges) do
    local change, number = change_of(blame, range)
    local colour = COLOURS[(number - 1) % #COLOURS + 1]
    for line = range.start, range['end'] do
      cells[line] = { '▎', colour }
    end
    -- A short gap, such as a blank line, does not start a new run.
    if not above or above.change ~= range.change or range.start - above['end'] > 3 then
      cells[range.start][1] = '▎' .. text.clip(text.day(change.at) .. ' ' .. change.title, MARGIN_COLUMNS)
    end
    above = range
  end
  vim.api.nvim_buf_clear_namespace(buffer, MARGIN, 0, -1)
  for line = 0, vim.api.nvim_buf_line_count(buffer) - 1 do
    local cell = cells[line] or { '' }
    local chunk = { text.pad(cell[1], MARGIN_COLUMNS + 2), cell[2] }
    vim.api.nvim_buf_set_extmark(buffer, MARGIN, line, 0, { virt_text = { chunk }, virt_text_pos = 'inline', right_gravity = false })
  end
end

local function draw()
  local buffer = vim.api.nvim_get_current_buf()
  local client, tick = server.of(buffer), vim.b[buffer].changedtick
  if not (client and client.initialized and (annotated[buffer] or note_wanted())) then
    return
  end
  local entry = known[buffer]
  if entry and entry.tick == tick then
    return entry.blame and not annotated[buffer] and draw_note(buffer, entry.blame)
  end
  entry = { tick = tick }
  known[buffer] = entry
  -- A file that the server refuses, as excluded or too large, simply has no notes.
  server.execute(client, 'blame', { uri = vim.uri_from_bufnr(buffer) }, function(_, blame)
    if blame and vim.api.nvim_buf_is_loaded(buffer) and vim.b[buffer].changedtick == tick then
      entry.blame = blame
      if annotated[buffer] then
        draw_margin(buffer, blame)
      end
      M.moved()
    end
  end, buffer)
end

--- Take the note away at once, and draw again when the cursor has come to rest.
function M.moved()
  vim.api.nvim_buf_clear_namespace(0, NOTE, 0, -1)
  timer:start(PAUSE_MS, 0, vim.schedule_wrap(draw))
end

function M.memory_changed()
  known = {}
  timer:start(PAUSE_MS, 0, vim.schedule_wrap(draw))
end

function M.toggle_note()
  toggled = not note_wanted()
  M.moved()
end

---@param call tokenmizer.Call
function M.toggle_file(call)
  local buffer = vim.api.nvim_get_current_buf()
  if annotated[buffer] then
    vim.wo[0][0].wrap, annotated[buffer] = annotated[buffer].wrap, nil
    vim.api.nvim_buf_clear_namespace(buffer, MARGIN, 0, -1)
    return M.moved()
  end
  call.ask('blame', { uri = call.uri }, function(blame)
    if #blame.ranges == 0 then
      return vim.notify('tokenmizer: no line of this file is known to have been written by an assistant')
    end
    if vim.api.nvim_get_current_buf() == buffer then
      -- A wrapped line would run on under the annotations.
      annotated[buffer], known[buffer] = { wrap = vim.wo.wrap }, nil
      vim.wo[0][0].wrap = false
    end
    M.moved()
  end)
end

return M
