--- Finding and tidying decisions: one at a time in the picker, or many in the quickfix list.
local story = require('tokenmizer.story')
local text = require('tokenmizer.text')
local ui = require('tokenmizer.ui')

local M = {
  GROUPS = { 'area', 'file', 'change' },
  KINDS = { 'inferred', 'confirmed', 'gone', 'past' },
}
local ALL = 100000
local PAST = { superseded = true, invalidated = true, retired = true }
local DONE = { confirm = 'confirmed', retire = 'retired' }
local marks = {} ---@type { verb: string, ids: string[], call: tokenmizer.Call }[]
local listings = {} ---@type table<integer, { call: tokenmizer.Call, argument: table }> By quickfix id.

local function state_of(node)
  return PAST[node.status] and node.status or node.code == 'gone' and 'gone' or node.grade or node.type
end

local function describe(node)
  local reason = node.rationale and ': ' .. node.rationale or ''
  return ('%s %s %s%s'):format(text.pad(state_of(node), 9), text.pad(text.day(node.at), 6), node.label, reason)
end

local function mark(call, verb, ids, after)
  call.ask(verb, { ids = ids }, function(result)
    local changed = vim.tbl_filter(function(id)
      return vim.list_contains(result.changed, id)
    end, ids)
    if #changed == 0 then
      return ui.tell(result)
    end
    table.insert(marks, { verb = verb, ids = changed, call = call })
    vim.notify(('tokenmizer: %s %s; `:Tokenmizer undo` takes that back'):format(DONE[verb], text.counted(#changed, 'decision')))
    return after and after()
  end)
end

local refresh

--- The subcommand that confirms or retires the ids given to it.
function M.by_id(verb)
  return function(call)
    mark(call, verb, vim.split(call.words or '', '%s+', { trimempty = true }), refresh)
  end
end

--- Takes back the last confirming or retiring.
function M.undo()
  local last = table.remove(marks)
  if not last then
    return vim.notify('tokenmizer: nothing to undo')
  end
  last.call.ask(last.verb, { ids = last.ids, undo = true }, function()
    vim.notify(('tokenmizer: %s no longer %s'):format(text.counted(#last.ids, 'decision'), DONE[last.verb]))
    refresh()
  end)
end

--- Says what would go, and asks.
function M.forget(ask, about)
  ask('forget', vim.tbl_extend('force', about, { dryRun = true }), function(plan)
    local function forget()
      ui.close_float()
      ask('forget', about, function(result)
        ui.tell(result)
        refresh()
      end)
    end
    ui.float('Forget this for good?', plan.text, { keys = { { 'F', 'forget it', forget } } })
  end)
end

local function act_on(call, node)
  local actions = {}
  local function offer(wanted, label, action)
    return wanted and table.insert(actions, { label, action })
  end
  local function command(name, argument)
    return function()
      call.ask(name, argument, ui.tell)
    end
  end
  local file, stored = node.files[1], node.type ~= 'passage'
  local standing = node.type == 'decision' and not PAST[node.status]
  offer(file and node.code ~= 'gone' and node.code ~= 'elsewhere', 'Go to ' .. (file or ''), function()
    local start = { line = node.line or 0, character = 0 }
    local location = { uri = vim.uri_from_fname(vim.fs.joinpath(call.root, file)), range = { start = start, ['end'] = start } }
    vim.lsp.util.show_document(location, 'utf-8', { focus = true })
  end)
  offer(true, 'Open the conversation', function() story.turn(call, stored and node.id or node.evidence[1].event) end)
  offer(standing and node.grade == 'inferred', 'Confirm', function() mark(call, 'confirm', { node.id }) end)
  offer(standing, 'Retire', function() mark(call, 'retire', { node.id }) end)
  offer(PAST[node.status] and node.type == 'decision', 'Reinstate', function()
    -- Confirming is what brings back a decision that another one replaced.
    call.ask('retire', { ids = { node.id }, undo = true }, function(result)
      if result.changed[1] then
        return ui.tell(result)
      end
      mark(call, 'confirm', { node.id })
    end)
  end)
  offer(stored, node.pinned and 'Unpin' or 'Pin', command('pin', { id = node.id, off = node.pinned }))
  offer(node.status == 'contested', 'Let this one prevail', command('resolve', { id = node.id }))
  offer(node.type == 'error' or node.type == 'task', 'Resolve', command('resolve', { id = node.id }))
  offer(true, 'Forget…', function() M.forget(call.ask, { id = node.id }) end)
  ui.select(actions, node.label, function(action) return action[1] end, function(action) action[2]() end)
end

--- Asks a command, and lets the user choose and act on one of the nodes in its `field`.
function M.pick(call, name, argument, field)
  call.ask(name, argument, function(result)
    ui.select(result[field], name == 'search' and 'Matches' or name == 'tasks' and 'Tasks' or 'Decisions', describe, function(node)
      act_on(call, node)
    end, result.text)
  end)
end

--- Reads `[area|file|change] [inferred|confirmed|gone|past] [words]`, in any order.
local function filter_of(words)
  local argument, rest = { limit = ALL }, {}
  for word in (words or ''):gmatch('%S+') do
    if not argument.group and vim.list_contains(M.GROUPS, word) then
      argument.group = word
    elseif not argument.only and vim.list_contains(M.KINDS, word) then
      argument.only = word
    elseif word ~= 'all' then
      table.insert(rest, word)
    end
  end
  argument.query = table.concat(rest, ' ')
  return argument
end

---@param call tokenmizer.Call
function M.choose(call)
  if call.uri and not call.words then
    return M.pick(call, 'file', { uri = call.uri }, 'decisions')
  end
  M.pick(call, 'decisions', filter_of(call.words), 'nodes')
end

local function items_of(call, result)
  local items, headings = {}, {}
  for _, group in ipairs(result.groups) do
    headings[group.key] = ('%s (%d)'):format(group.label, group.count)
  end
  for _, node in ipairs(result.nodes) do
    if headings[node.group] then
      table.insert(items, { text = '▾ ' .. headings[node.group] })
      headings[node.group] = nil
    end
    local file = node.code ~= 'gone' and node.code ~= 'elsewhere' and node.files[1]
    table.insert(items, {
      filename = file and vim.fs.joinpath(call.root, file) or nil,
      lnum = file and (node.line or 0) + 1 or nil,
      text = describe(node),
      user_data = node.id,
    })
  end
  return items
end

--- Shows a row's text alone, since a path would take half of the window.
local function row_texts(info)
  local items = vim.fn.getqflist({ id = info.id, items = true }).items
  return vim.iter(items):slice(info.start_idx, info.end_idx):map(function(item)
    return (item.user_data and '  ' or '') .. item.text
  end):totable()
end

--- Lists again, if the quickfix list is one of ours.
function refresh()
  local id = vim.fn.getqflist({ id = 0 }).id
  local listing = listings[id]
  if listing then
    listing.call.ask('decisions', listing.argument, function(result)
      local view = vim.bo.buftype == 'quickfix' and vim.fn.winsaveview()
      vim.fn.setqflist({}, 'r', { id = id, items = items_of(listing.call, result) })
      return view and vim.fn.winrestview(view)
    end)
  end
end

--- The keys of the quickfix window. They do nothing while it shows anybody else's list.
function M.map_quickfix()
  local function on_rows(action)
    return function(first, last)
      local list = vim.fn.getqflist({ id = 0, items = true })
      local listing = vim.fn.win_gettype() == 'quickfix' and listings[list.id]
      local ids = vim.iter(listing and list.items or {}):slice(first, last):map(function(item)
        return item.user_data
      end):totable()
      return ids[1] and action(listing.call, ids)
    end
  end
  if not listings[vim.fn.getqflist({ id = 0 }).id] or vim.fn.win_gettype() ~= 'quickfix' then
    return
  end
  ui.map(0, {
    { 'c', 'confirm', on_rows(function(call, ids) mark(call, 'confirm', ids, refresh) end), visual = true },
    { 'r', 'retire', on_rows(function(call, ids) mark(call, 'retire', ids, refresh) end), visual = true },
    { 'u', 'undo', function() return listings[vim.fn.getqflist({ id = 0 }).id] and M.undo() end },
    { 'K', 'conversation', on_rows(function(call, ids) story.turn(call, ids[1]) end) },
    { 'D', 'forget', on_rows(function(call, ids) M.forget(call.ask, { id = ids[1] }) end) },
  })
  vim.wo[0][0].wrap, vim.wo[0][0].number = false, false
  vim.cmd([[
    syntax match Title /^▾.*/
    syntax match DiagnosticOk /^  confirmed/
    syntax match DiagnosticWarn /^  inferred/
    syntax match Comment /^  \(gone\|retired\|superseded\|invalidated\).*/
    syntax clear qfFileName
  ]])
end

---@param call tokenmizer.Call
function M.tidy(call)
  local argument = filter_of(call.words)
  argument.group = argument.group or 'area'
  call.ask('decisions', argument, function(result)
    if result.total == 0 then
      return vim.notify('tokenmizer: no decision matches')
    end
    local title = 'Decisions: c confirm · r retire · u undo · K conversation · D forget'
    vim.fn.setqflist({}, ' ', { title = title, items = items_of(call, result), quickfixtextfunc = row_texts })
    listings[vim.fn.getqflist({ id = 0 }).id] = { call = call, argument = argument }
    vim.cmd('botright copen ' .. math.floor(vim.o.lines / 2))
    M.map_quickfix()
    -- The window gets a new buffer, or new syntax, whenever it is filled again.
    local group = vim.api.nvim_create_augroup('tokenmizer.quickfix', {})
    vim.api.nvim_create_autocmd('BufReadPost', { group = group, pattern = 'quickfix', callback = M.map_quickfix })
  end)
end

return M
