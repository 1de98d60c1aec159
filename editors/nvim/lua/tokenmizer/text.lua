--- Dates, names and widths, as the server writes them.
local M = {}

local MONTHS = { 'Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec' }
local ASSISTANTS = { ['gemini-cli'] = 'Gemini CLI', ['copilot-cli'] = 'Copilot CLI', opencode = 'OpenCode' }

--- The local day of a time in UTC, such as `13 May`.
function M.day(at)
  local year, month, day, hour, minute = at:match('(%d+)-(%d+)-(%d+)T(%d+):(%d+)')
  local as_local = os.time({ year = year, month = month, day = day, hour = hour, min = minute, isdst = false })
  local date = os.date('*t', 2 * as_local - os.time(os.date('!*t', as_local)))
  return ('%d %s%s'):format(date.day, MONTHS[date.month], date.year == os.date('*t').year and '' or ' ' .. date.year)
end

function M.assistant(name)
  return ASSISTANTS[name] or (name:gsub('-', ' '):gsub('%f[%a]%a', string.upper))
end

--- `Codex, 14 May`.
function M.source(change)
  return ('%s, %s'):format(M.assistant(change.assistant), M.day(change.at))
end

function M.counted(count, noun)
  return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

function M.clip(text, columns)
  if vim.api.nvim_strwidth(text) <= columns then
    return text
  end
  for characters = columns - 1, 0, -1 do
    text = vim.fn.strcharpart(text, 0, characters)
    if vim.api.nvim_strwidth(text) < columns then
      break
    end
  end
  return text .. '…'
end

function M.pad(text, columns)
  return text .. (' '):rep(columns - vim.api.nvim_strwidth(text))
end

return M
