vim.cmd.edit('shop/discount.py')
eventually('the remembered error', function()
  return ours()[1]
end)
vim.lsp.start({ name = 'checker', cmd = vim.json.decode(vim.env.CHECKER), root_dir = vim.fn.getcwd() })
eventually('the error shown once, by the other server', function()
  local all = vim.diagnostic.get(0)
  return #all == 1 and all[1].source == 'checker'
end)

vim.api.nvim_win_set_cursor(0, { 5, 4 })
vim.lsp.buf.hover()
local hover = float_text()
holds(hover, 'from the checker')
holds(hover, 'floats drift')

vim.cmd([[5s/RATES\[code\]/RATES[code.upper()]/]])
vim.cmd.write()
eventually('the error resolved', function()
  return #vim.diagnostic.get(0) == 0 and not require('tokenmizer').statusline():find('✗')
end)
