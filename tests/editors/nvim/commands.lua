vim.cmd.edit('NOTES')
vim.cmd.edit('shop/discount.py')
local diagnostic = eventually('a diagnostic', function()
  return ours()[1]
end)
assert(diagnostic.lnum == 4)
local clients = vim.lsp.get_clients({ name = 'tokenmizer' })
assert(#clients == 1 and vim.tbl_count(clients[1].attached_buffers) == 2)
eventually('the statusline', function()
  return require('tokenmizer').statusline():find('✗1')
end)

vim.api.nvim_win_set_cursor(0, { 5, 4 })
vim.lsp.buf.hover()
local hover = float_text()
holds(hover, 'floats drift')
assert(not hover:find('command:'))

vim.cmd('Tokenmizer resume full')
holds(float_text(), 'KeyError')
vim.cmd('Tokenmizer why')
holds(float_text(), 'Add discount codes')
vim.cmd('Tokenmizer why integer cents')
holds(float_text(), 'floats drift')
vim.cmd('Tokenmizer status')
holds(float_text(), 'Claude Code 1')
vim.cmd('Tokenmizer! resume')
noticed('yanked')
holds(vim.fn.getreg('"'), 'KeyError')

vim.cmd('Tokenmizer remember Codes are case-insensitive, because people type them')
noticed('Remembered')
choose('people type them', 'Pin')
vim.cmd('Tokenmizer decisions')
noticed('Pinned')
choose('floats drift', 'Open the conversation')
vim.cmd('Tokenmizer decisions all')
holds(float_text(), 'Add discount codes')

vim.cmd('Tokenmizer checkpoint')
float_text()
choose('on request')
vim.cmd('Tokenmizer checkpoints')
holds(float_text(), 'case-insensitive')
vim.cmd('4,5Tokenmizer compact')
holds(float_text(), 'def apply_discount')

local page
vim.ui.open = function(path)
  page = path
end
vim.cmd('Tokenmizer graph')
eventually('the graph', function()
  return page
end)
holds(table.concat(vim.fn.readfile(page)), 'floats drift')

vim.cmd('Tokenmizer errors')
local item = eventually('the quickfix list', function()
  return vim.fn.getqflist()[1]
end)
assert(item.lnum == 5 and vim.fn.bufname(item.bufnr):find('discount.py'))

assert(vim.deep_equal(vim.fn.getcompletion('Tokenmizer res', 'cmdline'), { 'restart', 'resume' }))
assert(vim.deep_equal(vim.fn.getcompletion('Tokenmizer resume c', 'cmdline'), { 'critical' }))

vim.cmd('checkhealth tokenmizer')
eventually('the health report', function()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), '\n'):find('Claude Code 1')
end)
