--- Installs the server, from the clone that holds this plugin, in an environment of its own.
local ui = require('tokenmizer.ui')

local M = {}
local PYTHONS = { 'python3', 'python', 'python3.14', 'python3.13', 'python3.12', 'python3.11', 'py' }
local IS_NEW_ENOUGH = 'import sys; sys.exit(sys.version_info < (3, 11))'
local OFFLINE = 'Check the connection to your package index and the free disk space.'
local busy = false

local function folder(...)
  return vim.fs.joinpath(vim.fn.stdpath('data'), 'tokenmizer', ...)
end

local function program(name)
  return vim.fn.has('win32') == 1 and folder('server', 'Scripts', name .. '.exe') or folder('server', 'bin', name)
end

--- The installed server, if there is one.
function M.path()
  local path = program('tokenmizer-lsp')
  return vim.fn.executable(path) == 1 and path or nil
end

--- A program on PATH. The current folder may be anybody's repository, so it is not searched.
local function find(name)
  local path = vim.fn.exepath(name)
  return path ~= '' and vim.fs.dirname(vim.fs.normalize(path)) ~= vim.fs.normalize(vim.fn.getcwd()) and path or nil
end

--- Whether a command succeeds. With `advice`, a failure ends the installation instead.
local function run(command, advice)
  local thread = coroutine.running()
  local started = pcall(vim.system, command, { text = true, cwd = folder() }, vim.schedule_wrap(function(result)
    assert(coroutine.resume(thread, result))
  end))
  local result = started and coroutine.yield() or { code = 1, stdout = '', stderr = command[1] .. ' did not start' }
  if result.code ~= 0 and advice then
    local lines = vim.split(vim.trim(result.stdout .. result.stderr), '\n')
    error(('%s\n%s'):format(table.concat(lines, '\n', math.max(1, #lines - 3)), advice), 0)
  end
  return result.code == 0
end

local function new_enough(python)
  return python and run({ python, '-c', IS_NEW_ENOUGH })
end

local function make_environment(uv)
  vim.fn.delete(folder('server'), 'rf')
  if uv then
    local advice = 'Install Python 3.11 or later, or let uv reach the network to fetch it.'
    return run({ uv, 'venv', '--python', '>=3.11', folder('server') }, advice)
  end
  for _, name in ipairs(PYTHONS) do
    if new_enough(find(name)) then
      local advice = "Install uv, or Python's venv module (python3-venv on Debian and Ubuntu)."
      return run({ find(name), '-m', 'venv', folder('server') }, advice)
    end
  end
  error('Neither uv nor Python 3.11 or later was found. Install one of them.', 0)
end

local function install()
  local here = vim.uv.fs_realpath(debug.getinfo(1, 'S').source:sub(2))
  local clone = vim.fs.normalize(vim.fs.joinpath(vim.fs.dirname(here), '../../../..'))
  if not vim.uv.fs_stat(vim.fs.joinpath(clone, 'pyproject.toml')) then
    error('This copy of the plugin is not in a clone of tokenmizer-lsp. Run `uv tool install .` in one.', 0)
  end
  vim.fn.mkdir(folder(), 'p')
  local uv, python = find('uv'), program('python')
  -- A working environment is kept, so an update that fails leaves the old server in place.
  if not (M.path() and new_enough(python)) then
    make_environment(uv)
  end
  local by_uv = { uv, 'pip', 'install', '--python', python, '--compile-bytecode', '--reinstall-package', 'tokenmizer-lsp', clone }
  run(uv and by_uv or { python, '-m', 'pip', 'install', '--quiet', '--no-input', clone }, OFFLINE)
end

--- Install or update the server in the background, and call `on_installed` if that worked.
function M.start(on_installed)
  if busy then
    return ui.warn('The server is already being installed.')
  end
  busy = true
  vim.notify('tokenmizer: installing the server, with about 300 MB of libraries…')
  coroutine.wrap(function()
    local worked, problem = pcall(install)
    busy = false
    if not worked then
      return ui.warn('The server was not installed.\n' .. problem)
    end
    vim.notify('tokenmizer: installed the server in ' .. folder('server'))
    vim.schedule(on_installed)
  end)()
end

return M
