--- The subcommands of :Tokenmizer.
local blame = require('tokenmizer.blame')
local decisions = require('tokenmizer.decisions')
local server = require('tokenmizer.server')
local story = require('tokenmizer.story')
local ui = require('tokenmizer.ui')

local M = {}
local LEVELS = { 'critical', 'standard', 'full' }
local CHECKPOINT_REASONS = { request = 'on request', compaction = 'before compaction', context = 'near the context limit' }
local ARGUMENTS = {
  resume = LEVELS,
  decisions = vim.list_extend({ 'all' }, decisions.KINDS),
  tidy = vim.list_extend(vim.list_slice(decisions.GROUPS), decisions.KINDS),
  log = { '%', 'yesterday' },
}

---@class tokenmizer.Call
---@field ask fun(name: string, argument: table, on_result: fun(result: table))
---@field root string
---@field words string? What follows the subcommand.
---@field show fun(title: string): fun(result: table) Shows a result, or yanks it after a bang.
---@field uri string?
---@field line integer From 0.
---@field selection string?

---@type table<string, fun(call: tokenmizer.Call)>
local subcommands = {
  adopt = require('tokenmizer.welcome').adopt,
  blame = blame.toggle_file,
  confirm = decisions.by_id('confirm'),
  decisions = decisions.choose,
  log = story.log,
  note = blame.toggle_note,
  restart = server.restart,
  retire = decisions.by_id('retire'),
  review = story.review,
  sessions = story.sessions,
  tidy = decisions.tidy,
  undo = decisions.undo,
}

function subcommands.resume(call)
  local words = call.words
  local argument = tonumber(words or '') and { budget = tonumber(words) }
    or vim.list_contains(LEVELS, words) and { level = words }
    or { focus = words }
  call.ask('resume', argument, call.show('Resume'))
end

function subcommands.why(call)
  local argument = call.words and { query = call.words } or { uri = call.uri, line = call.line }
  call.ask('why', argument, call.show('Why'))
end

function subcommands.search(call)
  decisions.pick(call, 'search', { query = call.words, limit = 100 }, 'nodes')
end

function subcommands.tasks(call)
  decisions.pick(call, 'tasks', {}, 'tasks')
end

function subcommands.turn(call)
  call.ask('why', { uri = call.uri, line = call.line }, function(result)
    if not result.origin then
      return call.show('Why')(result)
    end
    story.turn(call, result.origin.event)
  end)
end

function subcommands.remember(call)
  local function record(words)
    if words and words ~= '' then
      local text, because = words:match('^(.-),? because (.+)$')
      local argument = { text = text or words, because = because, uri = call.uri, line = call.uri and call.line }
      call.ask('remember', argument, ui.tell)
    end
  end
  if call.words then
    record(call.words)
  else
    vim.ui.input({ prompt = 'Decision (X, because Y): ' }, record)
  end
end

function subcommands.errors(call)
  call.ask('errors', {}, function(result)
    local items = vim.tbl_map(function(one)
      return {
        filename = one.uri and vim.uri_to_fname(one.uri),
        lnum = one.line and one.line + 1,
        text = one.label,
        type = 'E',
      }
    end, result.errors)
    vim.fn.setqflist({}, ' ', { title = 'Tokenmizer errors', items = items })
    if #items == 0 then
      return ui.tell(result)
    end
    vim.cmd.copen()
  end)
end

function subcommands.graph(call)
  call.ask('export', { format = 'html' }, function(result)
    -- Neovim's temporary folder is the user's alone, and is removed when it exits.
    local page = vim.fn.tempname() .. '.html'
    vim.fn.writefile(vim.split(result.text, '\n'), page)
    local _, err = vim.ui.open(page)
    return err and ui.warn(('no browser could be opened; the graph is in %s'):format(page))
  end)
end

function subcommands.checkpoint(call)
  call.ask('checkpoint', {}, call.show('Checkpoint'))
end

function subcommands.checkpoints(call)
  call.ask('checkpoints', {}, function(result)
    ui.select(result.checkpoints, 'Checkpoints', function(one)
      return ('%s  %s, session %s'):format(one.at, CHECKPOINT_REASONS[one.reason] or one.reason, one.session:sub(1, 8))
    end, function(one)
      call.ask('checkpoints', { id = one.id }, call.show('Checkpoint'))
    end, result.text)
  end)
end

function subcommands.compact(call)
  local text = call.selection or table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), '\n')
  call.ask('compact', { output = text, command = call.words, uri = call.uri }, call.show('Compacted'))
end

function subcommands.status(call)
  call.ask('status', {}, call.show('Status'))
end

function subcommands.install()
  require('tokenmizer.install').start(server.restart)
end

---@param given vim.api.keyset.create_user_command.command_args
function M.run(given)
  local name, words = given.args:match('^(%S*)%s*(.-)%s*$')
  local subcommand = subcommands[name == '' and 'resume' or name]
  if not subcommand then
    return ui.warn(('there is no subcommand %q; see :help :Tokenmizer'):format(name))
  end
  local selected = given.range > 0 and vim.api.nvim_buf_get_lines(0, given.line1 - 1, given.line2, false)
  local ask, root = server.asker()
  subcommand({
    ask = ask,
    root = root,
    words = words ~= '' and words or nil,
    uri = server.is_file(0) and vim.uri_from_bufnr(0) or nil,
    line = given.line1 - 1,
    selection = selected and table.concat(selected, '\n') or nil,
    show = function(title)
      return function(result)
        if result.text == '' then
          vim.notify(result.explanation or 'tokenmizer: nothing to show')
        elseif given.bang then
          ui.yank(result.text)
        else
          ui.float(title, result.text)
        end
      end
    end,
  })
end

function M.complete(lead, line)
  local name = line:match('^%S+%s+(%S+)%s')
  local words = name and (ARGUMENTS[name] or {}) or vim.tbl_keys(subcommands)
  words = vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
  table.sort(words)
  return words
end

return M
