---@class tokenmizer.Config
---@field cmd? string[] The server's command line. By default the installed one, or the one on PATH.
---@field line_note? boolean Show the title of the current line's change at the end of the line.
---@field root_markers? string[] What marks a project's root.
---@field settings? table<string, any> The server's settings.

local defaults = { cmd = {}, line_note = true, root_markers = { '.git', '.tokenmizer.toml' }, settings = {} }

local M = {}
local given = {}

---@param options tokenmizer.Config
function M.set(options)
  for name, value in pairs(options) do
    assert(defaults[name] ~= nil, ('tokenmizer: there is no option %q'):format(name))
    vim.validate(name, value, type(defaults[name]))
  end
  given = options
end

---@return tokenmizer.Config
function M.get()
  return vim.tbl_extend('force', defaults, vim.g.tokenmizer or {}, given)
end

--- The server's command line.
function M.command()
  local cmd = M.get().cmd
  if cmd[1] then
    return cmd
  end
  local by_uv = vim.fs.normalize('~/.local/bin/tokenmizer-lsp')
  local off_path = vim.fn.executable('tokenmizer-lsp') == 0 and vim.fn.executable(by_uv) == 1
  return { require('tokenmizer.install').path() or off_path and by_uv or 'tokenmizer-lsp' }
end

return M
