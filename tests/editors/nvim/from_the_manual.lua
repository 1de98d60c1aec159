vim.cmd.edit('shop/discount.py')
eventually('a diagnostic', function()
  return ours()[1]
end)
vim.api.nvim_win_set_cursor(0, { 5, 4 })
vim.lsp.buf.hover()
holds(float_text(), 'floats drift')
