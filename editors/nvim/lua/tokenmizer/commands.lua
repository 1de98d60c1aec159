--- The subcommands of :Tokenmizer.
local server = require('tokenmizer.server')
local ui = require('tokenmizer.ui')

local M = {}
local LEVELS = { 'critical', 'standard', 'full' }
local CHECKPOINT_REASONS = { request = 'on request', compaction = 'before compaction', context = 'near the context limit' }

---@class tokenmizer.Call
---@field ask fun(name: string, argument: table, on_result: fun(result: table))
---@field words string? What follows the subcommand.
---@field show fun(title: string, filetype?: string): fun(result: table) Shows a result, or yanks it after a bang.
---@field uri string?
---@field line integer From 0.
---@field selection string?

local function present(value)
  return value ~= vim.NIL and value or nil
end

---@param call tokenmizer.Call
local function act_on(call, node)
  local function command(name, argument, on_result)
    return function()
      call.ask(name, vim.tbl_extend('force', { id = node.id }, argument), on_result or ui.tell)
    end
  end
  local root, file = ui.root, node.files[1]
  local actions = { { 'Open the conversation', command('turn', {}, call.show('Conversation', 'markdown')) } }
  if file then
    table.insert(actions, {
      'Go to ' .. file,
      function()
        local start = { line = present(node.line) or 0, character = 0 }
        local location = { uri = vim.uri_from_fname(vim.fs.joinpath(root, file)), range = { start = start, ['end'] = start } }
        vim.lsp.util.show_document(location, 'utf-8', { focus = true })
      end,
    })
  end
  table.insert(actions, { node.pinned and 'Unpin' or 'Pin', command('pin', { off = node.pinned }) })
  if node.status == 'contested' then
    table.insert(actions, { 'Let this one prevail', command('resolve', {}) })
  end
  table.insert(actions, { 'Forget it for good', command('forget', {}) })
  vim.ui.select(actions, {
    prompt = node.label,
    format_item = function(action)
      return action[1]
    end,
  }, function(action)
    return action and action[2]()
  end)
end

local function choose_decision(call, nodes)
  if #nodes == 0 then
    return vim.notify('tokenmizer: no decisions are remembered')
  end
  vim.ui.select(nodes, {
    prompt = 'Decisions',
    format_item = function(node)
      local reason = present(node.rationale)
      return ('%s  %s%s'):format(node.at:sub(1, 10), node.label, reason and ': ' .. reason or '')
    end,
  }, function(node)
    return node and act_on(call, node)
  end)
end

---@type table<string, fun(call: tokenmizer.Call)>
local subcommands = {}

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

function subcommands.decisions(call)
  if call.uri and call.words ~= 'all' then
    return call.ask('file', { uri = call.uri }, function(result)
      choose_decision(call, result.decisions)
    end)
  end
  call.ask('search', { types = { 'decision' }, statuses = { 'active', 'contested' }, limit = 500 }, function(result)
    choose_decision(call, result.nodes)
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
        filename = present(one.uri) and vim.uri_to_fname(one.uri),
        lnum = present(one.line) and one.line + 1,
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
    if #result.checkpoints == 0 then
      return ui.tell(result)
    end
    vim.ui.select(result.checkpoints, {
      prompt = 'Checkpoints',
      format_item = function(one)
        return ('%s  %s, session %s'):format(one.at, CHECKPOINT_REASONS[one.reason] or one.reason, one.session:sub(1, 8))
      end,
    }, function(one)
      return one and call.ask('checkpoints', { id = one.id }, call.show('Checkpoint'))
    end)
  end)
end

function subcommands.compact(call)
  local text = call.selection or table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), '\n')
  call.ask('compact', { output = text, command = call.words, uri = call.uri }, call.show('Compacted'))
end

function subcommands.status(call)
  call.ask('status', {}, call.show('Status'))
end

subcommands.restart = server.restart

---@param given vim.api.keyset.create_user_command.command_args
function M.run(given)
  local name, words = given.args:match('^(%S*)%s*(.-)%s*$')
  local subcommand = subcommands[name == '' and 'resume' or name]
  if not subcommand then
    return ui.warn(('there is no subcommand %q; see :help :Tokenmizer'):format(name))
  end
  local selected = given.range > 0 and vim.api.nvim_buf_get_lines(0, given.line1 - 1, given.line2, false)
  subcommand({
    ask = server.asker(),
    words = words ~= '' and words or nil,
    uri = server.is_file(0) and vim.uri_from_bufnr(0) or nil,
    line = given.line1 - 1,
    selection = selected and table.concat(selected, '\n') or nil,
    show = function(title, filetype)
      return function(result)
        if result.text == '' then
          vim.notify(present(result.explanation) or 'tokenmizer: nothing to show')
        elseif given.bang then
          ui.yank(result.text)
        else
          ui.float(title, result.text, filetype)
        end
      end
    end,
  })
end

function M.complete(lead, line)
  local name = line:match('^%S+%s+(%S+)%s')
  local words = name and ({ resume = LEVELS, decisions = { 'all' } })[name] or name and {} or vim.tbl_keys(subcommands)
  words = vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
  table.sort(words)
  return words
end

return M
