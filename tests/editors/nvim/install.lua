vim.cmd.edit('shop/discount.py')
noticed('Run `:Tokenmizer install`')

local path = vim.env.PATH
vim.env.PATH = '/nowhere'
vim.cmd('Tokenmizer install')
noticed('Neither uv nor Python 3.11 or later was found')

vim.env.PATH = path
vim.cmd('Tokenmizer install')
noticed('installed the server in')
eventually('a diagnostic', function()
  return ours()[1]
end)
