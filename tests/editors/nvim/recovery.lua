require('tokenmizer').setup({ cmd = { 'no-such-server' } })
vim.cmd.edit('NOTES')
vim.cmd.edit('shop/discount.py')
assert(#notices == 1)
holds(notices[1], '`no-such-server` was not found. Run `:Tokenmizer install`')

require('tokenmizer').setup({ cmd = vim.json.decode(vim.env.CHECKER) })
vim.cmd('Tokenmizer resume')
noticed('too old')

require('tokenmizer').setup({})
vim.cmd('Tokenmizer restart')
eventually('a diagnostic', function()
  return ours()[1]
end)
for _, child in ipairs(vim.api.nvim_get_proc_children(vim.fn.getpid())) do
  vim.uv.kill(child, 'sigkill')
end
noticed(':Tokenmizer restart')
vim.cmd('Tokenmizer restart')
vim.cmd('Tokenmizer resume')
holds(float_text(), 'KeyError')
