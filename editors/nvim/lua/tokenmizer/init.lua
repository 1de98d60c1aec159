local M = {}

--- Optional. See |tokenmizer-setup|.
---@param options? tokenmizer.Config
function M.setup(options)
  require('tokenmizer.config').set(options or {})
  require('tokenmizer.server').reconfigure()
end

--- Open tasks and errors, such as `☐2 ✗1`. It reads a cache, so a statusline may call it freely.
---@param options? { unread?: boolean } Also count the stretches that no model has read.
---@return string
function M.statusline(options)
  local counts = require('tokenmizer.server').summary() or {}
  local parts = {}
  for _, part in ipairs({ { '☐', counts.tasks }, { '✗', counts.errors } }) do
    if (part[2] or 0) > 0 then
      table.insert(parts, part[1] .. part[2])
    end
  end
  local unread = options and options.unread and vim.tbl_get(counts, 'unread', 'stretches') or 0
  if unread > 0 then
    table.insert(parts, unread .. ' unread')
  end
  return table.concat(parts, ' ')
end

return M
