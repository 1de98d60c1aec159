vim.cmd.edit('shop/discount.py')
local shown = { eventually('a diagnostic', function()
  return ours()[1]
end).message }

vim.api.nvim_win_set_cursor(0, { 5, 4 })
vim.lsp.buf.hover()
table.insert(shown, float_text())
choose('still text', 'Open the conversation')
for _, subcommand in ipairs({ 'resume full', 'why cents', 'decisions' }) do
  vim.cmd('Tokenmizer ' .. subcommand)
  table.insert(shown, float_text())
end

for _, text in ipairs(shown) do
  holds(text, 'still text')
  assert(not text:find('[\27\7]') and not text:find('\u{9b}'), text)
end
