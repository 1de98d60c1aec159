from tokenmizer_lsp.cli.main import main

main()
