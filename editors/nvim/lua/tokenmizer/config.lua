---@class tokenmizer.Config
---@field cmd? string[] The server's command line.
---@field root_markers? string[] What marks a project's root.
---@field settings? table<string, any> The server's settings.

local defaults = { cmd = { 'tokenmizer-lsp' }, root_markers = { '.git', '.tokenmizer.toml' }, settings = {} }

local M = {}
local given = {}

---@param options tokenmizer.Config
function M.set(options)
  for name, value in pairs(options) do
    assert(defaults[name], ('tokenmizer: there is no option %q'):format(name))
    vim.validate(name, value, 'table')
  end
  given = options
end

---@return tokenmizer.Config
function M.get()
  return vim.tbl_extend('force', defaults, vim.g.tokenmizer or {}, given)
end

return M
