--- One server for each project, attached to all of its files.
local config = require('tokenmizer.config')
local ui = require('tokenmizer.ui')

local M = {
  name = 'tokenmizer',
  install_advice = 'Run `:Tokenmizer install`, or set `cmd` (:help tokenmizer-setup).',
}

local summaries = {} ---@type table<integer, table>
local stopped = {} ---@type table<string, string> Why a project has no server, by its root.
local told = {} ---@type table<string, boolean>

local function give_up(root, reason)
  stopped[root] = reason
  if not told[reason] then
    told[reason] = true
    ui.warn(reason)
  end
end

local function settings()
  return { tokenmizer = vim.tbl_extend('force', vim.empty_dict(), config.get().settings) }
end

local function without_nulls(value)
  for key, item in pairs(type(value) == 'table' and value or {}) do
    value[key] = without_nulls(item)
  end
  if value ~= vim.NIL then
    return value
  end
end

--- Run one of the server's commands. In its result, null is nil.
function M.execute(client, name, argument, handler, buffer)
  local arguments = { next(argument) and argument or vim.empty_dict() }
  client:request('workspace/executeCommand', { command = 'tokenmizer.' .. name, arguments = arguments }, function(err, result)
    handler(err, without_nulls(result))
  end, buffer)
end

local function memory_changed(_, _, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  if client then
    M.execute(client, 'summary', {}, function(_, summary)
      summaries[client.id] = summary
      vim.cmd.redrawstatus({ bang = true })
    end)
    require('tokenmizer.blame').memory_changed()
  end
end

function M.is_file(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  return vim.bo[buffer].buftype == '' and name ~= '' and not name:find('^%w+://')
end

local function start(root, buffer)
  local cmd = config.command()
  if not stopped[root] and vim.fn.executable(cmd[1]) == 0 then
    give_up(root, ('`%s` was not found. %s'):format(cmd[1], M.install_advice))
  end
  if stopped[root] then
    return nil
  end
  local id = vim.lsp.start({
    name = M.name,
    cmd = cmd,
    root_dir = root,
    init_options = settings(),
    handlers = { ['tokenmizer/didChangeMemory'] = memory_changed },
    commands = {
      -- A code action's Forget asks first, like any other.
      ['tokenmizer.forget'] = function(command)
        require('tokenmizer.decisions').forget(M.asker(), { id = command.arguments[1].id })
      end,
    },
    on_init = vim.schedule_wrap(function(client)
      require('tokenmizer.welcome').greet(function(name, argument, on_result)
        M.execute(client, name, argument, function(_, result)
          return result and on_result(result)
        end)
      end, root)
    end),
    on_attach = function(_, attached)
      require('tokenmizer.forward').changed(attached)
      require('tokenmizer.blame').memory_changed()
    end,
    on_exit = vim.schedule_wrap(function(status, signal, exited)
      summaries[exited] = nil
      if status ~= 0 or (signal ~= 0 and signal ~= 15) then
        give_up(root, 'The server stopped. `:Tokenmizer restart` starts it; its log is ' .. vim.lsp.log.get_filename())
      end
    end),
  }, { bufnr = buffer, attach = buffer ~= nil, silent = true })
  return id and vim.lsp.get_client_by_id(id)
end

function M.attach(buffer)
  local root = M.is_file(buffer) and vim.fs.root(buffer, config.get().root_markers)
  return root and start(root, buffer) or nil
end

function M.attach_all()
  vim.iter(vim.api.nvim_list_bufs()):filter(vim.api.nvim_buf_is_loaded):each(M.attach)
end

--- The server attached to a buffer, if there is one.
function M.of(buffer)
  return vim.lsp.get_clients({ name = M.name, bufnr = buffer })[1]
end

function M.summary()
  local client = M.of(0)
  return client and summaries[client.id]
end

function M.reconfigure()
  stopped = {}
  for _, client in ipairs(vim.lsp.get_clients({ name = M.name })) do
    client:notify('workspace/didChangeConfiguration', { settings = settings() })
  end
  M.attach_all()
end

function M.restart()
  for _, client in ipairs(vim.lsp.get_clients({ name = M.name })) do
    client:stop()
  end
  vim.wait(3000, function()
    return #vim.lsp.get_clients({ name = M.name }) == 0
  end)
  stopped, told = {}, {}
  M.attach_all()
end

--- A function that runs commands in the current buffer's project, or else the current folder's.
--- It stays with that project, whichever window has the focus when an answer arrives.
---@return fun(name: string, argument: table, on_result: fun(result: table)), string root
function M.asker()
  local markers, cwd = config.get().root_markers, vim.fn.getcwd()
  local root = vim.b.tokenmizer_root or M.is_file(0) and vim.fs.root(0, markers) or vim.fs.root(cwd, markers) or cwd

  local function ask(name, argument, on_result)
    local client = start(root)
    if not client then
      return ui.warn(stopped[root] or 'The server did not start. See :checkhealth tokenmizer.')
    elseif not client.initialized then
      return vim.defer_fn(function()
        ask(name, argument, on_result)
      end, 50)
    end
    local offered = vim.tbl_get(client.server_capabilities, 'executeCommandProvider', 'commands') or {}
    if not vim.list_contains(offered, 'tokenmizer.' .. name) then
      return ui.warn(('The server is too old to know `%s`. %s'):format(name, M.install_advice))
    end
    M.execute(client, name, argument, function(err, result)
      if err then
        return ui.warn(err.message)
      end
      ui.root = root
      on_result(result)
    end)
  end
  return ask, root
end

return M
