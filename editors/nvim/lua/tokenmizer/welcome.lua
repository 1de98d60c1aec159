--- The first steps in a project: saying what was read, and taking in its former folders.
local text = require('tokenmizer.text')
local ui = require('tokenmizer.ui')

local M = {}

local function first_time(key)
  local folder = vim.fs.joinpath(vim.fn.stdpath('state'), 'tokenmizer')
  local mark = vim.fs.joinpath(folder, vim.fn.sha256(key):sub(1, 16))
  return not vim.uv.fs_stat(mark) and pcall(vim.fn.mkdir, folder, 'p') and pcall(vim.fn.writefile, {}, mark)
end

--- Speaks once for each project, when its transcripts have been read.
---@param ask fun(name: string, argument: table, on_result: fun(result: table))
function M.greet(ask, root)
  ask('ingest', {}, function()
    ask('status', {}, function(status)
      local former = (status.adoptable or {})[1]
      if (status.sessions or 0) > 0 and first_time(root) then
        vim.notify(('tokenmizer: read %s. K tells why a line is there; :help tokenmizer'):format(text.counted(status.sessions, 'session')))
      end
      if former and first_time(root .. '\n' .. former.folder) then
        vim.notify(('tokenmizer: work done in %s may belong here; see :Tokenmizer adopt'):format(former.folder))
      end
    end)
  end)
end

---@param call tokenmizer.Call
function M.adopt(call)
  local function offer(folder)
    call.ask('adopt', { folder = folder, dryRun = true }, function(plan)
      local function adopt()
        ui.close_float()
        call.ask('adopt', { folder = folder }, ui.tell)
      end
      ui.float('Adopt this folder?', plan.text, { keys = { { 'A', 'adopt it', adopt } } })
    end)
  end
  if call.words then
    return offer(vim.fs.normalize(call.words))
  end
  call.ask('adopt', {}, function(result)
    ui.select(result.adoptable, 'Adopt the sessions of', function(one)
      return ('%s (%s; %s)'):format(one.folder, one.sessions > 0 and text.counted(one.sessions, 'session') or 'a memory', one.why)
    end, function(one)
      offer(one.folder)
    end, result.text)
  end)
end

return M
