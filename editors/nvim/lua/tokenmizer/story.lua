--- Changes and conversations: a review, the work log, a change beside its diff, and turns.
local text = require('tokenmizer.text')
local ui = require('tokenmizer.ui')

local M = {}
local LOG_PAGE, STORY_ROWS = 200, 12

--- Types the command into a terminal. The user starts the assistant, by pressing Enter.
local function reopen(call, session)
  call.ask('session', { id = session }, function(result)
    if not result.reopen then
      return ui.warn('This assistant has no command that reopens a session.')
    end
    ui.close_float()
    vim.cmd('botright new')
    vim.fn.chansend(vim.fn.jobstart({ vim.o.shell }, { term = true, cwd = call.root }), result.reopen)
    vim.cmd.startinsert()
  end)
end

--- The turn behind a node, an event or a change.
---@param call tokenmizer.Call
function M.turn(call, id)
  call.ask('turn', { id = id }, function(turn)
    local function go(other, otherwise)
      return function()
        if not other then
          return vim.notify(('tokenmizer: this is the %s turn'):format(otherwise))
        end
        M.turn(call, other)
      end
    end
    ui.float('Conversation', turn.text, {
      filetype = 'markdown',
      keys = {
        { '[[', 'previous', go(turn.previous, 'first') },
        { ']]', 'next', go(turn.next, 'last') },
        { 'S', 'session', function() M.session(call, turn.session) end },
        { 'O', 'reopen', function() reopen(call, turn.session) end },
      },
    })
    vim.fn.search('^\\*\\*▶', 'c')
  end)
end

---@param call tokenmizer.Call
function M.session(call, id)
  call.ask('session', { id = id }, function(session)
    local first = session.turns[1]
    ui.float('Session', session.text, {
      filetype = 'markdown',
      keys = {
        { 'T', 'turn by turn', function() return first and M.turn(call, first.id) end },
        { 'O', 'reopen in the assistant', function() reopen(call, id) end },
      },
    })
  end)
end

---@param call tokenmizer.Call
function M.sessions(call)
  if call.words then
    return M.session(call, call.words)
  end
  local unread = vim.tbl_get(require('tokenmizer.server').summary() or {}, 'unread', 'stretches') or 0
  local prompt = unread > 0 and ('Sessions (stretches that no model has read: %d)'):format(unread) or 'Sessions'
  call.ask('sessions', { limit = 10000 }, function(result)
    ui.select(result.sessions, prompt, function(one)
      return ('%s  %s  %s'):format(text.pad(text.day(one.updatedAt), 6), text.assistant(one.assistant), one.title)
    end, function(one)
      M.session(call, one.id)
    end, result.text)
  end)
end

--- Each file of a change once, at its first line.
local function places_of(change)
  local places, seen = {}, {}
  for _, one in ipairs(change.ranges and change.ranges[1] and change.ranges or change.files) do
    local place = type(one) == 'string' and { path = one } or one
    if not seen[place.path] then
      seen[place.path] = true
      table.insert(places, place)
    end
  end
  return places
end

local function show_revision(window, path, commit, content)
  local buffer = ui.scratch(vim.split(content:gsub('\r?\n$', ''), '\r?\n'))
  vim.bo[buffer].filetype = vim.filetype.match({ filename = path, buf = buffer }) or ''
  vim.api.nvim_buf_set_name(buffer, ('tokenmizer://%d/%s/%s'):format(buffer, commit:gsub('^(%x%x%x%x%x%x%x)%x+', '%1'), path))
  vim.api.nvim_win_set_buf(window, buffer)
end

--- Fills the tab's two upper windows. Outside a review, a change is shown by its commit.
local function show_diff(call, tab, change, place)
  local commit = change.commits[1]
  local sides = tab.sides or commit and { base = commit .. '~', head = commit } or { base = 'HEAD' }
  local file = vim.fs.joinpath(call.root, place.path)
  local function fetch(path, at, on_result)
    if at then
      return call.ask('revision', { uri = path, commit = at }, on_result)
    end
    on_result({})
  end
  local old_path = (sides.renamed or {})[place.path] or place.path
  fetch(place.path, sides.head, function(new)
    fetch(old_path, (new.found or tab.sides) and sides.base or 'HEAD', function(old)
      if not (vim.api.nvim_win_is_valid(tab.old) and vim.api.nvim_win_is_valid(tab.new)) then
        return
      end
      vim.api.nvim_win_call(tab.new, function()
        vim.cmd('diffoff!')
      end)
      show_revision(tab.old, old_path, (new.found or tab.sides) and sides.base or 'HEAD', old.text)
      if new.found then
        show_revision(tab.new, place.path, sides.head, new.text)
      else
        local buffer = vim.fn.bufadd(file)
        vim.bo[buffer].buflisted = true
        vim.api.nvim_win_set_buf(tab.new, buffer)
      end
      vim.api.nvim_win_call(tab.old, vim.cmd.diffthis)
      vim.api.nvim_win_call(tab.new, function()
        vim.cmd.diffthis()
        vim.cmd('silent! normal! ' .. (place.start and place.start + 1 .. 'Gzvzz' or 'gg]czz'))
      end)
    end)
  end)
end

local function story_lines(change)
  local lines = { change.title }
  local function add(label, value)
    return value and table.insert(lines, label .. value)
  end
  if change.id then
    add(text.source(change), change.commits[1] and ' · ' .. change.commits[1]:sub(1, 7) or '')
  end
  add('Asked: ', change.request)
  add('Why: ', change.reason)
  for _, node in ipairs(change.decisions or {}) do
    add(node.grade == 'inferred' and 'Inferred: ' or 'Decided: ', node.label .. (node.rationale and (' (%s)'):format(node.rationale) or ''))
  end
  return lines
end

--- A tab with one of `changes` under its diff. `tab` is reused when stepping to another.
local function show_change(call, changes, number, tab)
  local change = changes[number]
  if not change then
    return vim.notify('tokenmizer: there are no more changes')
  end
  if not tab.story then
    ui.close_float()
    vim.cmd('tab split')
    tab.new = vim.api.nvim_get_current_win()
    tab.old = vim.api.nvim_open_win(0, false, { split = 'left' })
    tab.story = vim.api.nvim_open_win(0, true, { split = 'below', win = -1, height = STORY_ROWS })
  end
  local lines, places = story_lines(change), places_of(change)
  local heading = #lines
  for _, place in ipairs(places) do
    table.insert(lines, 'File: ' .. place.path)
  end
  local keys = {
    { '<CR>', "a file's diff", function(row) return places[row - heading] and show_diff(call, tab, change, places[row - heading]) end },
    { '[[', 'previous', function() show_change(call, changes, number - 1, tab) end },
    { ']]', 'next', function() show_change(call, changes, number + 1, tab) end },
    { 'K', 'conversation', function() return change.id and M.turn(call, change.id) end },
    { 'q', 'close', function() vim.cmd('diffoff! | tabclose') end },
  }
  vim.api.nvim_win_set_buf(tab.story, ui.scratch(lines, 'tokenmizer'))
  vim.api.nvim_buf_set_name(vim.api.nvim_win_get_buf(tab.story), ('tokenmizer://%d/change'):format(vim.api.nvim_win_get_buf(tab.story)))
  ui.for_reading(tab.story)
  vim.api.nvim_win_set_height(tab.story, math.min(vim.api.nvim_win_text_height(tab.story, {}).all + 1, STORY_ROWS))
  vim.fn.matchaddpos('Title', { 1 }, 10, -1, { window = tab.story })
  vim.wo[tab.story][0].statusline = (' Change %d of %d%%=%s'):format(number, #changes, ui.map(vim.api.nvim_win_get_buf(tab.story), keys))
  return places[1] and show_diff(call, tab, change, places[1])
end

--- A float of `lines`, in which `numbers` gives each row's place in `changes`.
local function list(call, title, lines, numbers, changes, sides, keys)
  local function on_row(action)
    return function(row)
      return numbers[row] and action(numbers[row])
    end
  end
  ui.float(title, table.concat(lines, '\n'), {
    cursorline = true,
    keys = vim.list_extend({
      { '<CR>', 'beside its diff', on_row(function(number) show_change(call, changes, number, { sides = sides }) end) },
      { 'K', 'conversation', on_row(function(number) return changes[number].id and M.turn(call, changes[number].id) end) },
    }, keys or {}),
  })
  vim.fn.matchadd('Comment', [[  · [^·]*$]])
end

local function row_of(change, note)
  return ('%s  · %s'):format(text.clip(change.title, 66), table.concat({ text.counted(#places_of(change), 'file'), note }, ', '))
end

---@param call tokenmizer.Call
function M.review(call)
  call.ask('review', { range = call.words }, function(review)
    local changes, lines, numbers = review.changes, {}, {}
    if #review.unexplained > 0 then
      table.insert(changes, { title = 'Lines with no record', ranges = review.unexplained, commits = {} })
    elseif #changes == 0 then
      return vim.notify('tokenmizer: there is nothing to review here; a range such as HEAD~10..HEAD can be given')
    end
    for number, change in ipairs(changes) do
      lines[number], numbers[number] = row_of(change, change.id and text.source(change)), number
    end
    list(call, 'Review of ' .. (call.words or 'this branch'), lines, numbers, changes, review)
  end)
end

---@param call tokenmizer.Call
function M.log(call, limit)
  limit = limit or LOG_PAGE
  local of_file = call.words == '%'
  call.ask('log', { since = not of_file and call.words or nil, uri = of_file and call.uri or nil, limit = limit }, function(log)
    if #log.changes == 0 then
      return ui.tell(log)
    end
    local lines, numbers, day = {}, {}, nil
    for number, change in ipairs(log.changes) do
      if text.day(change['until']) ~= day then
        day = text.day(change['until'])
        table.insert(lines, day)
      end
      table.insert(lines, '  ' .. row_of(change, text.assistant(change.assistant)))
      numbers[#lines] = number
    end
    local row = limit > LOG_PAGE and vim.fn.line('.') or 2
    local older = { '+', 'older', function() M.log(call, 2 * limit) end }
    list(call, 'Work log', lines, numbers, log.changes, nil, { #log.changes == limit and older or nil })
    vim.fn.matchadd('Title', [[^\d.*]])
    vim.fn.cursor(row, 1)
  end)
end

return M
