local function marks(name)
  local namespace = vim.api.nvim_get_namespaces()['tokenmizer.' .. name]
  local texts = vim.tbl_map(function(mark)
    return mark[4].virt_text[1][1]
  end, namespace and vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true }) or {})
  return table.concat(texts, '\n')
end

local function move_to(pattern)
  assert(vim.fn.search(pattern, 'cw') > 0, pattern)
  vim.api.nvim_exec_autocmds('CursorMoved', {})
end

local function noted(name, part)
  eventually(part, function()
    return marks(name):find(part, 1, true)
  end)
end

-- The note, and the whole file.
vim.cmd.edit('src/checkout/gift_cards.py')
noticed('read 57 sessions')
move_to('taken = ')
noted('note', 'Spend a gift card at checkout · Claude Code, 13 May')
vim.cmd('Tokenmizer note')
vim.wait(500)
assert(marks('note') == '')
vim.cmd('Tokenmizer note')
vim.cmd('Tokenmizer blame')
noted('margin', 'Let customers buy gift cards')
vim.cmd('Tokenmizer blame')
assert(marks('margin') == '')
eventually('the unread count', function()
  return require('tokenmizer').statusline({ unread = true }):find('☐2 ✗1 %d+ unread')
end)

-- A review, a change under its diff, and its conversation.
vim.cmd('Tokenmizer review')
shows('Let customers buy gift cards')
move_to('Spend a gift card')
press('<CR>')
shows('two tabs could spend one balance')
eventually('both sides of the diff', function()
  return #vim.tbl_filter(function(window)
    return vim.wo[window].diff
  end, vim.api.nvim_tabpage_list_wins(0)) == 2
end)
press('K')
shows('## You')
press('[[')
shows('people read them over the phone')
press('S')
shows('Accept codes typed in lower case')
vim.o.shell = 'cat'
press('O')
shows('claude --resume')
vim.cmd('stopinsert | bwipeout! | tabclose')

-- The log, in which remembered text stays text.
vim.cmd('Tokenmizer log')
shows('Run ')
holds(vim.fn.getline(1), '13 May')
local rows = vim.fn.line('$')
press('+')
eventually('older changes', function()
  return vim.fn.line('$') > rows
end)
move_to('Run ')
press('<CR>')
shows('<b>now</b> $(bug) %{1+1}')
eventually("the commit's file", function()
  return vim.fn.getbufline(vim.fn.tabpagebuflist()[2], 1)[1] == 'def pinned_notes(db, ticket):'
end)
press('q')
assert(vim.fn.tabpagenr('$') == 1)
vim.cmd.edit('src/support/notes.py')
noted('note', '<b>now</b>')

-- Tidying, in the quickfix list and the picker.
local function listed()
  return #vim.tbl_filter(function(item)
    return item.user_data
  end, vim.fn.getqflist())
end

local function lists(count)
  eventually(count .. ' decisions', function()
    return listed() == count
  end)
end

vim.cmd('Tokenmizer tidy')
shows('▾ src/billing')
local all = listed()
assert(all >= 500, all)
vim.fn.cursor(2, 1)
press('Vjjr')
lists(all - 3)
press('u')
lists(all)
vim.cmd('Tokenmizer tidy file gone')
eventually('the decisions whose code is gone', function()
  return vim.fn.getline(1):find('widgets.py', 1, true)
end)
local gone = listed()
holds(vim.fn.getline(2), 'gone')
vim.fn.cursor(2, 1)
press('D')
shows('widgets')
eventually('the question', function()
  return vim.fn.win_gettype() == 'popup'
end)
assert(listed() == gone)
press('F')
lists(gone - 1)
vim.cmd.cclose()

vim.cmd('Tokenmizer tidy inferred normalise')
shows('inferred')
vim.fn.cursor(2, 1)
press('c')
lists(0)
vim.cmd.cclose()

choose('Checksum uploaded parcels', 'Retire')
vim.cmd('Tokenmizer search checksum parcels')
noticed('retired 1 decision')
vim.cmd('Tokenmizer undo')
noticed('1 decision no longer retired')
choose('Checksum uploaded parcels', 'Go to')
vim.cmd('Tokenmizer decisions all parcels')
shows('def checksum_parcels')
choose('13 May')
vim.cmd('Tokenmizer sessions')
shows('Let customers buy gift cards')
