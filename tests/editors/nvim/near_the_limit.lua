vim.cmd.edit('shop/discount.py')
eventually('a diagnostic', function()
  return ours()[1]
end)
vim.fn.writefile({ vim.env.NEXT_RECORD }, vim.env.TRANSCRIPT, 'a')
noticed('88% of a 200,000-token context')
choose('near the context limit')
vim.cmd('Tokenmizer checkpoints')
holds(float_text(), 'Add discount codes')
