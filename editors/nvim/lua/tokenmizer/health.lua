local M = {}

function M.check()
  local server = require('tokenmizer.server')
  local cmd = require('tokenmizer.config').command()
  vim.health.start('tokenmizer')
  if vim.fn.executable(cmd[1]) == 0 then
    return vim.health.error(('`%s` was not found'):format(cmd[1]), server.install_advice)
  end

  local function run(...)
    local command = vim.tbl_filter(function(word)
      return word ~= 'serve'
    end, cmd)
    return vim.system(vim.list_extend(command, { ... }), { text = true }):wait(60000)
  end

  local version = run('--version')
  if version.code ~= 0 then
    return vim.health.error('the server does not run: ' .. version.stderr, server.install_advice)
  end
  vim.health.ok(vim.trim(version.stdout))

  local clients = vim.lsp.get_clients({ name = server.name })
  if #clients == 0 then
    vim.health.info('No server is running. One starts when you open a file in a project.')
  end
  for _, client in ipairs(clients) do
    local doctor = run('doctor', '--workspace', client.root_dir)
    vim.health.start('tokenmizer: ' .. client.root_dir)
    vim.health[doctor.code == 0 and 'ok' or 'warn'](vim.trim(doctor.stdout .. doctor.stderr))
  end
end

return M
