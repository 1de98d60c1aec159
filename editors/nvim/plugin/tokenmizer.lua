if vim.g.loaded_tokenmizer then
  return
end
vim.g.loaded_tokenmizer = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('tokenmizer needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

local group = vim.api.nvim_create_augroup('tokenmizer', {})

vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile' }, {
  group = group,
  callback = function(event)
    require('tokenmizer.server').attach(event.buf)
  end,
})

vim.api.nvim_create_autocmd('DiagnosticChanged', {
  group = group,
  callback = function(event)
    require('tokenmizer.forward').changed(event.buf)
  end,
})

vim.api.nvim_create_autocmd({ 'CursorMoved', 'TextChanged', 'InsertEnter', 'InsertLeave', 'BufEnter', 'BufLeave' }, {
  group = group,
  callback = function()
    -- The module is loaded when a server first attaches.
    local blame = package.loaded['tokenmizer.blame']
    if blame then
      blame.moved()
    end
  end,
})

vim.api.nvim_create_user_command('Tokenmizer', function(given)
  require('tokenmizer.commands').run(given)
end, {
  nargs = '*',
  bang = true,
  range = true,
  complete = function(lead, line)
    return require('tokenmizer.commands').complete(lead, line)
  end,
  desc = 'Ask what your coding assistants did, and why',
})

-- A plugin manager may load this after files were opened, and calls setup() only afterwards.
vim.schedule(function()
  require('tokenmizer.server').attach_all()
end)
